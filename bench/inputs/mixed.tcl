# Calls, dictionaries and strings.
proc fib n {expr {$n < 2 ? $n : [fib [expr {$n - 1}]] + [fib [expr {$n - 2}]]}}

proc tally count {
    for {set i 0} {$i < $count} {incr i} {dict incr seen [string reverse [expr {$i % 5003}]]}
    dict size $seen
}

puts "[tally 1000000] [fib 29]"
