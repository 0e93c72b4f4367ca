"""Write a made-up access log: python examples/make_log.py [PATH]

It covers 09:00 to 11:00 UTC on 4 March 2025, and is the same on every run. Two things happen in it:
198.51.100.23 scans for paths from 09:40, and 203.0.113.66 floods /login from 10:15 to 10:20.
"""

import random
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

FLOODER, FLOOD_MINUTES, FLOOD_LINES = "203.0.113.66", range(75, 80), 6_000
SCANNER, SCAN_MINUTES, SCAN_LINES = "198.51.100.23", range(40, 60), 1_000
MINUTES, ORDINARY_LINES = range(120), 43_000

SITE = "https://shop.example.com"
AGENTS = [
    "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/133.0.0.0",
    "Mozilla/5.0 (iPhone; CPU iPhone OS 18_3 like Mac OS X) AppleWebKit/605.1.15 Mobile/15E148",
    "Mozilla/5.0 (Linux; Android 10; K) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/133.0.0.0 Mobile",
    "Mozilla/5.0 (Macintosh; Intel Mac OS X 10_15_7) AppleWebKit/605.1.15 Version/18.3 Safari/605.1.15",
    "Mozilla/5.0 (X11; Linux x86_64; rv:135.0) Gecko/20100101 Firefox/135.0",
    "ShopApp/4.2 (Android 14)",
]
PAGES = ["/", "/static/app.js", "/static/site.css", "/search", "/api/cart", "/favicon.ico", "/login"]
PAGES += ["/category/books", "/category/garden", "/checkout", "/category/toys", "/account", "/sale/2024"]
PAGES += [f"/product/{number}" for number in range(1001, 1301)]
REFERERS = [f"{SITE}/", "-", f"{SITE}/search", "https://search.example.org/", "https://news.example.net/"]

Event = tuple[int, str, str, int, int, str, str]  # second, client, request, status, bytes, referer, agent


def popular(rng: random.Random, values: Sequence[str], count: int) -> list[str]:
    """Draws that follow Zipf's law: the first values are the most common."""
    return rng.choices(values, [1 / (rank + 2) for rank in range(len(values))], k=count)


def seconds(rng: random.Random, minutes: range, count: int) -> list[int]:
    return rng.choices(range(60 * minutes.start, 60 * minutes.stop), k=count)


def visitors(rng: random.Random) -> Iterator[Event]:
    networks = ("192.0.2", "198.51.100", "203.0.113")
    clients = [f"{network}.{host}" for network in networks for host in range(1, 255)]
    clients = [client for client in clients if client not in (FLOODER, SCANNER)]
    clients += [f"2001:db8:{number:x}::1" for number in range(1, 400)]
    rng.shuffle(clients)
    agent_of = dict(zip(clients, popular(rng, AGENTS, len(clients)), strict=True))
    size_of = {page: rng.randrange(900, 60_000) for page in PAGES}
    draws = [popular(rng, values, ORDINARY_LINES) for values in (clients, PAGES, REFERERS)]
    for second, client, page, referer in zip(seconds(rng, MINUTES, ORDINARY_LINES), *draws, strict=True):
        request, status, size, luck = f"GET {page}", 200, size_of[page], rng.random()
        if page == "/sale/2024":
            status, size = 404, 153
        elif luck < 0.003:
            status, size = 500, 177
        elif page.startswith("/static") and luck < 0.6:
            status, size = 304, 0
        elif page in ("/login", "/checkout", "/api/cart") and luck < 0.5:
            request, status, size = f"POST {page}", 302, 0
        elif page == "/search":
            request += f"?q={rng.choice(['lamp', 'atlas', 'seeds', 'kite', 'mug', 'rake'])}"
        yield second, client, request, status, size, referer, agent_of[client]


def scan(rng: random.Random) -> Iterator[Event]:
    folders = ["", "/admin", "/backup", "/old", "/test", "/dev", "/api", "/cgi-bin", "/private", "/tmp"]
    names = ["config", "db", "dump", "index", "info", "install", "secrets", "setup", "site", "users"]
    endings = ["bak", "env", "ini", "json", "log", "php", "sql", "tar.gz", "yml", "zip"]
    paths = [f"{folder}/{name}.{ending}" for folder in folders for name in names for ending in endings]
    for second, path in zip(seconds(rng, SCAN_MINUTES, SCAN_LINES), paths, strict=True):
        yield second, SCANNER, f"GET {path}", 404, 153, "-", AGENTS[4]


def flood(rng: random.Random) -> Iterator[Event]:
    for second in seconds(rng, FLOOD_MINUTES, FLOOD_LINES):
        yield second, FLOODER, "POST /login", 401 if rng.random() < 0.8 else 429, 172, "-", AGENTS[0]


def write_log(path: str | Path = "access.log") -> None:
    rng = random.Random(2025)
    events = sorted([*visitors(rng), *scan(rng), *flood(rng)], key=lambda event: event[0])
    clock = [f"{9 + minute // 60:02}:{minute % 60:02}:{at:02}" for minute in MINUTES for at in range(60)]
    with open(path, "w", encoding="ascii", newline="\n") as file:
        file.writelines(
            f'{client} - - [04/Mar/2025:{clock[second]} +0000] "{request} HTTP/1.1" {status} {size} '
            f'"{referer}" "{agent}"\n'
            for second, client, request, status, size, referer, agent in events
        )


if __name__ == "__main__":
    write_log(*sys.argv[1:2])
