# Shukla, Rosenkrantz and Ravi, "Observations on self-stabilizing graph algorithms for anonymous networks". The rules were
# read in Kakugawa's examples. Neighbours that move together can go on for ever.
protocol mis "A maximal independent set"

var x: 0..1

rule leave: x == 1 and (left.x == 1 or right.x == 1) -> x := 0
rule join: x == 0 and left.x == 0 and right.x == 0 -> x := 1

legitimate count(enabled) == 0
