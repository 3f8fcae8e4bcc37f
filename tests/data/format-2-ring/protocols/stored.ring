protocol stored
var id, best: 0..n-1
var mood: {calm, restless}
rule adopt: best < left.best -> if chance(2/3) { best := left.best; mood := restless }
rule rest: mood == restless -> if random(1..3) == 1 { mood := calm }
legitimate all(best == left.best) and count(enabled) == 0
metric agreed = until all(best == left.best)
metric adoptions = moves adopt
start random { id := shuffled; best := id }
start settled { id := i; best := n - 1; mood := calm }
