#!/bin/bash
# Arithmetic, associative arrays and patterns.
declare -A sums
for ((i = 0; i < 120000; i++)); do
    key=k$((i * 7919 % 503))
    sums[$key]=$((${sums[$key]:-0} + ${#key}))
    [[ $key == *7 ]] && last=${key//7/x}
done
echo "${#sums[@]} $last"
