-- A short job for sqlite3: inserts, an index, a join, grouping and sorting.
CREATE TABLE customers(id INTEGER PRIMARY KEY, name TEXT, region INTEGER);
CREATE TABLE orders(id INTEGER PRIMARY KEY, customer INTEGER, price REAL, note TEXT);
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 300)
INSERT INTO customers SELECT i, printf('name%04d', i * 7919 % 1000), i % 7 FROM n;
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 2500)
INSERT INTO orders SELECT i, i * 31 % 300 + 1, i * 37 % 1000 / 8.0, hex(i * i) FROM n;
CREATE INDEX by_customer ON orders(customer, price);
SELECT region, count(*), round(avg(price), 2) FROM orders JOIN customers ON customer = customers.id GROUP BY region;
SELECT name, sum(price) AS total FROM orders JOIN customers ON customer = customers.id
WHERE note LIKE '%35%' GROUP BY name ORDER BY total DESC, name LIMIT 5;
UPDATE orders SET price = price * 2 WHERE customer % 3 = 0;
SELECT sum(price), max(length(note)) FROM orders;
