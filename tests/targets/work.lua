-- A short job for Lua: calls, tables, strings, sorting, errors and coroutines.
local function fib(n) return n < 2 and n or fib(n - 1) + fib(n - 2) end
print(fib(20))

local numbers, seed = {}, 1
for i = 1, 4000 do
    seed = (seed * 1103515245 + 12345) % 2147483648
    numbers[i] = seed % 10000
end
table.sort(numbers, function(a, b) return a > b end)
print(numbers[1], numbers[2000], numbers[4000])

local words, counts = {}, {}
for i, number in ipairs(numbers) do words[i] = string.format("w%x", number % 500) end
for word in table.concat(words, " "):gmatch("%w+") do counts[word] = (counts[word] or 0) + 1 end
print(counts.w0, counts.w1f)

local squares, sum = coroutine.wrap(function() for i = 1, math.huge do coroutine.yield(i * i) end end), 0
for i = 1, 1000 do
    sum = sum + squares() + (pcall(error, i) and 0 or math.sqrt(i))
end
print(math.floor(sum))
