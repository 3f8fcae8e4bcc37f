# Everybody learns whether it has the largest identifier near it.
protocol largest
const id = shuffled
var top: bool
let wanted = all(q in neighbours: q.id < id)
rule top != wanted -> top := wanted
legitimate count(enabled) == 0
metric tops = final count(top)
always sum(id) == n * (n - 1) / 2
