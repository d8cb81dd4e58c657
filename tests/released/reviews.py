"""Made-up reviews whose words tell one tokeniser from another."""

import random

import pandas as pd

THEMES = {
    "delivery": "parcel courier late arrived box tracking driver couldn't e-mail"
    " 快递 送货很慢 Straße",
    "billing": "refund invoice charged card price $9.99 50% €20 won’t 退款 贵 ﬁnance acct_no",
    "product": "battery screen broke charger fits Wi-Fi C++ isn't co\u00adoperate 电池 café ＵＳＢ",
}
SPANISH = {
    "delivery": "paquete envío tarde días nunca llegó caja repartidor",
    "billing": "factura cobro tarjeta valor precio cuenta dinero reembolso",
    "product": "batería pantalla trabajo uso cargador cable grande nuevo",
    "yes": "es muy bueno",
    "no": "no es bueno",
}
MOODS = ["awful never worst 👎 :-(", "poor not slow", "okay average", "good nice", "great love ★★★"]
ODDITIES = [
    "it's", "we've", "O'Brien's", "l'été", "don`t", "rock'n'roll", "https://shop.example/a?id=42",
    "www.example.org", "help@example.com", "<ann@example.com>", "@support", "#fail", "<br />",
    "<b>really</b>", '<a href="x.html">link</a>', "<script>track()</script>", "&amp;",
    "caf&eacute;", "&lt;i&gt;", "a <3 b", "**bold**", "[help](faq.md)", "ship\u00adping",
    "zero\u200bwidth", "cafe\u0301", "İstanbul", "ΟΔΟΣ", "बहुत", "می\u200cخواهم", "좋아요",
    "ดีมาก", "とても良い", "iPhone手机", "很好，很快。", "2024-05-01", "1,000", "x²", "™",
    "A", "GREAT!!!", "the", "and", "very",
]  # fmt: skip
# Each row has the next of these, so that many words have the same frequency.
IN_TURN = [f"item{letter}{digit}" for letter in "zkb" for digit in range(10)]


def reviews(n_rows, seed, *, messy):
    """A table of reviews. A messy one has copies, rows with no label or text, and lone words."""
    rng, rows = random.Random(seed), []
    for number in range(n_rows):
        team, other = rng.choices(list(THEMES), [5, 3, 2], k=2)
        stars = rng.randint(1, 5)
        words = rng.choices(THEMES[team].split(), k=rng.randint(1, 4))
        words += [rng.choice(THEMES[other].split()), rng.choice(ODDITIES)]
        words += [rng.choice(MOODS[stars - 1].split()), IN_TURN[number % len(IN_TURN)]]
        rng.shuffle(words)
        row = {
            "title": words[0],
            "review": " ".join(words[1:]),
            "team": team if rng.random() < 0.9 else other,
            "stars": stars + rng.choice([0, 0, 0.5]),
            "happy": "yes" if stars + rng.gauss(0, 0.7) > 3 else "no",
            "region": rng.choice(["north", "south"]),
        }
        if messy and number % 25 == 24:
            row |= {"title": "", "review": rng.choice(rows)["review"]}
        if messy and number % 30 == 29:
            row = dict(rng.choice(rows))
        if messy and number % 97 == 5:
            row |= {"review": f"{row['review']} lone{number}"}
        if messy and number % 41 == 40:
            row |= {"team": None, "stars": None, "happy": None}
        if messy and number % 500 == 499:
            row |= {"title": "", "review": ""}
        rows.append(row)
    return pd.DataFrame(rows)


def dated_reviews(n_rows, seed):
    """Reviews with the columns that `analyze` takes, and a text in Spanish too."""
    rng, rows = random.Random(seed), reviews(n_rows, seed, messy=False)
    spanish = [
        f"{' y '.join(rng.sample(SPANISH[team].split(), 3))}, {SPANISH[happy]} {title}"
        for team, happy, title in zip(rows["team"], rows["happy"], rows["title"], strict=True)
    ]
    dates = [f"2024-{1 + number % 6:02}-{13 + number % 15}" for number in range(n_rows)]
    return rows.assign(
        spanish=spanish, date=dates, customer=rows.index // 2, weight=1 + rows.index % 3
    )


def odd_texts():
    """Every odd word in a few texts, then texts with no known word."""
    words = [*ODDITIES, *" ".join([*THEMES.values(), *MOODS]).split()]
    return [*(" ".join(words[start::7]) for start in range(7)), "", "unheard-of 👍"]
