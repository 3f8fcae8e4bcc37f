protocol relay
var leader: bool
timer patience: 3 * n
message hops: 1..n
on patience true -> leader := true; send(1); patience := 2 * n
on message leader and hops < n -> leader := random(0..1) == 1
on message leader -> send(1); patience := 2 * n
on message hops < n -> send(hops + 1); patience := 3 * n
legitimate count(leader) == 1 and messages == 1
start one { leader := i == 0; patience := if i == 0 then 1 else 3 * n }
