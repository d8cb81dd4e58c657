"""Made-up hotel reviews in several languages, each about one to three of four subjects."""

import numpy as np
import pandas as pd

# Sentences with places for two words, and then the words of each subject. Model-labelled.
_LANGUAGES = {
    "en": (
        "The {} was not what we had for a {}|It is a {} with their own {}|I would {} and {} again",
        "bed pillow mattress blanket sheet|breakfast coffee eggs toast juice"
        "|car parking garage valet road|wifi signal router air laptop",
    ),
    "es": (
        "El {} no era lo que nos {}|Es una {} con su {} para los dos|Pero la {} y el {} de este",
        "cama almohada colchón manta sábana|desayuno café huevos pan zumo"
        "|coche aparcamiento garaje plaza calle|wifi señal conexión red portátil",
    ),
    "fr": (
        "Le {} est dans une {} pour nous|Il y a du {} car les {} sont là|Mais la {} et le {} de ce",
        "lit oreiller matelas couette drap|déjeuner café oeufs pain jus"
        "|voiture parking garage place rue|wifi signal connexion réseau ordinateur",
    ),
    "de": (
        "Das {} war nicht mit dem {}|Es ist ein {} für die {} von uns|Aber der {} und das {} sind",
        "bett kissen matratze decke laken|frühstück kaffee eier brot saft"
        "|auto parkplatz garage stellplatz einfahrt|wlan signal verbindung netz rechner",
    ),
    "id": (
        "{} ini tidak ada di {}|Saya sudah {} dan {} yang itu|Tapi {} juga untuk {} kami",
        "kasur bantal selimut sprei guling|sarapan kopi telur roti nasi"
        "|mobil parkir garasi motor jalan|air panas mandi keran gayung",
    ),
    "zh": (
        "这个{}和{}|我们的{}，{}了|{}也是{}吗",
        "枕头 床垫 被褥 毛毯 睡眠|早餐 咖啡 鸡蛋 面包 果汁"
        "|汽车 停放 泊位 马路 司机|网络 信号 速度 密码 电脑",
    ),
    "ko": (
        "{}이 {}은 좋아요|{}도 {}에서는 별로|{}을 {}으로 주세요",
        "침실 이불 베갯잇 수면 담요솜|조식 계란 식빵 과일 식당"
        "|주차장 차량 대리운전 골목 입구문|인터넷 연결 노트북 통신 접속",
    ),
}
SUBJECTS = {code: [s.split() for s in both[1].split("|")] for code, both in _LANGUAGES.items()}


def reviews(seed=0, **sizes):
    """Shuffled rows with `text`, `language`, `subjects` and `stars`, which subject 0 lowers."""
    rng, rows = np.random.default_rng(seed), []
    for code, size in sizes.items():
        sentences = _LANGUAGES[code][0].split("|")
        for _ in range(size):
            subjects = rng.choice(4, rng.integers(1, 4), replace=False).tolist()
            words = [rng.choice(SUBJECTS[code][subject], 2, False) for subject in subjects]
            text = ". ".join(rng.choice(sentences).format(*pair) for pair in words)
            rows.append((text, code, subjects, 4 - 2 * (0 in subjects) + rng.normal(0, 0.5)))
    table = pd.DataFrame(rows, columns=["text", "language", "subjects", "stars"])
    return table.sample(frac=1, random_state=seed, ignore_index=True)
