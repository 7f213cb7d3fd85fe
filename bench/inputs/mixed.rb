# Calls, hashes, regular expressions and sorting.
def fib(n) = n < 2 ? n : fib(n - 1) + fib(n - 2)

sums = Hash.new(0)
400_000.times { |i| sums[(i * 7919 % 5003).to_s] += "a#{i}b".sub(/\d(\d)/, '\1').size }
p sums.max_by { |_, sum| sum }, fib(32), (1..500_000).map { |x| x * x % 1001 }.sort.uniq.size
