# Processor 0 toggles until processor 1 has moved. With `flicker`, its toggling also disables that.
protocol starved
param flicker = false
var x, done: bool
rule i == 0 and not right.done -> x := not x
rule i == 1 and not done and (left.x or not flicker) -> done := true
legitimate some(i == 1 and done)
