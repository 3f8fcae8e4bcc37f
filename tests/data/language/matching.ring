# Hsu and Huang, "A self-stabilizing algorithm for maximal matching". The rules are recalled.
protocol matching
scheduler central
var p: neighbour or none
rules any
rule accept for q in neighbours: p == none and q.p == self -> p := q
rule propose for q in neighbours: p == none and all(r in neighbours: r.p != self) and q.p == none -> p := q
rule withdraw: p != none and p.p != none and p.p != self -> p := none
legitimate count(enabled) == 0
metric matched = final count(p != none)
metric withdrawals = moves withdraw
metric cost = moves + 100 * withdrawals
