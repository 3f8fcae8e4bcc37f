# Higham and Myers, "Self-Stabilizing Token Circulation on Anonymous Message Passing Rings". The rules were read in the
# paper; stretching the timers by the delay is ours. From `staggered` they give the very trials of the built-in.
protocol my-higham-myers "Higham and Myers' Algorithm 1, with its timers stretched by the longest delay"

let lap = n * delay

var producer, heads: bool
timer clock: 2 * lap
message flip: bool, hops: 1..n

action produce { producer := true; heads := random(0..1) == 1; clock := lap; send(heads, n) }

on message killed: producer and flip and not heads -> producer := false; clock := 2 * lap
on message survived: producer -> produce
on message expired: hops == 1 -> produce
on message relayed: true -> clock := 2 * lap; send(flip, hops - 1)
on clock waited: true -> produce

legitimate count(producer) == 1 and messages == 1 for lap steps without killed, expired, waited
metric timeouts = moves expired, waited
show producer

start random {
    heads := producer and heads;
    clock := if producer then random(1..lap) else random(1..2 * lap);
    if random(0..1) == 1 { send(random(0..1) == 1, random(1..n)) }
}
start full { produce }
start producers { producer := true; clock := random(1..lap) }
start staggered { producer := true; heads := true; clock := i + 1; if i == n - 1 { send(true, 1) } }

claim steps O(n log n)

# The slowest start known, which is `staggered` under another name. The producers time out one after another.
start found { producer := true; heads := true; clock := i + 1; if i == n - 1 { send(true, 1) } }
