# Dijkstra, "Self-stabilizing systems in spite of distributed control". The rules are those of the built-in `dijkstra`.
protocol my-dijkstra "Dijkstra's K-state ring"

param k = n
var x: 0..k-1

rule bottom: i == 0 and x == left.x -> x := (x + 1) mod k
rule other: i != 0 and x != left.x -> x := left.x

legitimate count(enabled) == 1
