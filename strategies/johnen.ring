# Johnen, "Bounded Service Time and Memory Space Optimal Self-Stabilizing Token Circulation Protocol on Unidirectional
# Rings". The rules were read in the paper; they give the very trials of the built-in `johnen`.
protocol my-johnen "Johnen's Protocol 3.1 (SSTC)"

let M = smallest_non_divisor(n)

var mr: 0..M-1
var c: 0..2
var pr: 0..M-1

let Mark = mr != (left.mr + 1) mod M
let Privilege = pr != (left.pr + 1) mod M
let Token = (Mark and c == left.c) or (not Mark and c != left.c)

action PassPrivilege { pr := (left.pr + 1) mod M }
action PassMark { mr := (left.mr + 1) mod M }

rule M1: Privilege and Mark and not Token ->
    PassPrivilege; if random(0..1) == 0 { PassMark; c := left.c }
rule M2: Privilege and Mark and Token ->
    PassPrivilege; if random(0..1) == 0 { PassMark } else { c := (c + 1 + random(0..1)) mod 3 }
rule M3: Privilege and not Mark and Token -> PassPrivilege; c := left.c
rule M4: Privilege and not Mark and not Token -> PassPrivilege

legitimate count(Mark) == 1 and count(Token) == 1
show Token, Mark, Privilege
metric mark_steps = until count(Mark) == 1

start zeros { pr := 0; mr := 0; c := 0 }
start one-privilege { pr := i mod M }

always count(Mark) >= 1
closed count(Mark) == 1
nonincreasing count(Privilege)
claim steps O(n^3)

# The slowest strategy known on large rings, with the scheduler `round-robin`. Everyone has a Privilege, so a pass takes n steps, and three
# Marks begin a third of the ring apart. The built-in `johnen` has this start as `three-marks`, and gives the same trials faster.
start found { pr := 0; mr := (i + 3 * i div n) mod M; c := 0 }

# After its first step, this is `round-robin`.
adversary found prefers -ahead(moved)

# Up to about n = 70, one Mark with a Token at every processor is slower still.
start tokens { pr := 0; mr := i mod M; c := i mod 3 }
