<?php
// Calls, arrays, strings and sorting.
function fib(int $n): int
{
    return $n < 2 ? $n : fib($n - 1) + fib($n - 2);
}

$sums = [];
for ($i = 0; $i < 3000000; $i++) {
    $key = "k" . $i * 7919 % 50003;
    $sums[$key] = ($sums[$key] ?? 0) + strlen(str_replace("1", "xx", $key));
}
asort($sums);
echo fib(34), " ", md5(json_encode($sums)), "\n";
