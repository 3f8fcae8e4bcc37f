# A textbook protocol, recalled: who has the colour of the left neighbour takes another at random.
protocol colouring "Randomized three-colouring"

var c: 0..2
rule c == left.c -> c := (c + random(1..2)) mod 3

legitimate count(enabled) == 0
start same { c := 0 }
