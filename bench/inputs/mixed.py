"""Log analysis: regular expressions, objects, dicts, JSON, sorting and graphs."""
import collections
import heapq
import itertools
import json
import re
import sys
import textwrap

LINE = re.compile(r'(\S+) (\w+) \[(\d+):(\d+):(\d+)\] "(\w+) ([^?]+)\?q=(\S+)" (\d+) (\d+) (\S+)')


class Request:
    def __init__(self, match: re.Match[str]) -> None:
        self.host, self.user, h, m, s, self.verb, self.path, query, status, size, _ = match.groups()
        self.time = int(h) * 3600 + int(m) * 60 + int(s)
        self.words = query.split("+")
        self.status, self.size = int(status), int(size)

    @property
    def failed(self) -> bool:
        return self.status >= 400

    def summary(self) -> dict[str, object]:
        return {"at": self.time, "what": f"{self.verb.lower()} {self.path}", "words": self.words}


def edit_distance(a: str, b: str) -> int:
    row = list(range(len(b) + 1))
    for i, x in enumerate(a, 1):
        previous, row = row, [i]
        for j, y in enumerate(b):
            row.append(min(row[j] + 1, previous[j + 1] + 1, previous[j] + (x != y)))
    return row[-1]


def distances(graph: dict[str, collections.Counter[str]], start: str) -> dict[str, int]:
    done, queue = {}, [(0, start)]
    while queue:
        cost, word = heapq.heappop(queue)
        if word not in done:
            done[word] = cost
            for other, count in graph[word].items():
                if other not in done:
                    heapq.heappush(queue, (cost + 100 // count + 1, other))
    return done


with open(sys.argv[1], encoding="ascii") as log:
    requests = [Request(LINE.match(line)) for line in itertools.islice(log, 70000)]

by_host = collections.defaultdict(list)
graph = collections.defaultdict(collections.Counter)
for r in requests:
    by_host[r.host].append(r)
    for a, b in zip(r.words, r.words[1:]):
        graph[a][b] += 1
for host, rs in sorted(by_host.items(), key=lambda kv: (-len(kv[1]), kv[0]))[:20]:
    print(f"{host:16}{len(rs):6}{sum(r.failed for r in rs):6}{sum(r.size for r in rs):12,}")

failures = {host: [r.summary() for r in rs if r.failed] for host, rs in by_host.items()}
document = json.dumps(failures, indent=1, sort_keys=True)
print(len(document), json.loads(document) == failures, len(re.sub(r"\d+", "#", document)))

common = [w for w, _ in collections.Counter(w for r in requests for w in r.words).most_common(150)]
print(sum(edit_distance(a, b) for a, b in itertools.combinations(common, 2)))
print(sum(distances(graph, common[0]).values()))
print(len(textwrap.wrap(" ".join(r.user.title() for r in requests), 72)))
