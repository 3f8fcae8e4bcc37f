# Dijkstra, "Self-stabilizing systems in spite of distributed control". The rules are recalled.
protocol dijkstra-3 "Dijkstra's three-state machines"

var x: 0..2
let next = (x + 1) mod 3
let middle = i != 0 and i != n - 1

let bottom = i == 0 and right.x == next
let top = i == n - 1 and left.x == right.x and x != (left.x + 1) mod 3
let fromLeft = middle and left.x == next
let fromRight = middle and right.x == next

rule bottom -> x := (x - 1) mod 3
rule top -> x := (left.x + 1) mod 3
rule fromLeft or fromRight -> x := next

# A processor can hold two privileges.
legitimate count(bottom or top) + count(fromLeft) + count(fromRight) == 1
