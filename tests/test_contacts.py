"""Addresses and phone, card and account numbers are masked, and other numbers are not."""

import time

import pytest

from slda_fast._contacts import masked

ADDRESSES = """ann@example.org
Ann.O'Neil+shop@mail.example.co.uk
jörg_müller-7@bücher.example
иван@пример.рф
संपर्क@डाटामेल.भारत
用户@例子.公司
ａｎｎ＠ｅｘａｍｐｌｅ．ｏｒｇ
5551234567@sms.example.org
"ann lee"@example.org
ann%40example.org
ann&#64;example.org""".splitlines()

NUMBERS = """555-0142
555.0142
(415) 555-0142
(415)555-0142
415.555.0142
415 555 0142
4155550142
1-800-555-0100
+1 (415) 555-0142
+14155550142
(+44) 20 7946 0958
+44 (0)20 7946 0958
020 7946 0958
07700 900123
06 12 34 56 78
06.12.10.11.12
06-12-10-11-12
+33 6 12 34 56 78
030/1234567
030 / 123 45 67
+49.30 1234567
8 (4852) 12-10-15
+7 912 345-12-12
612 345 678
20 12 34 56
(11) 91234-5678
+91 98765 43210
138 0013 8000
415\u2011555\u20110142
415\xa0555\xa00142
０３－１２３４－５６７８
٠٥٠ ١٢٣ ٤٥٦٧
۰۹۱۲۳۴۵۶۷۸۹
९८७६५ ४३२१०
4111111111111111
4111 1111 1111 1111
4111-1111-1111-1111
4111  1111  2020  1111
3782 822463 10005
123-45-6789
GB82 WEST 1234 5698 7654 32
DE89370400440532013000
FR14 2004 1010 0505 0001 3M02 606
31926819""".splitlines()

HARMLESS = """2024-03-31
31/03/2024
3/4/24 10 am
31.03.2024 15:04:05
2024-03-31T15:04:05.123456+0100
12/03/24 - 15/03/24
01.03.2024 - 05.03.2024
20/01/2023 15.04.05
03 01 2023
20240331
٢٠٢٤/٠٣/٣١
2019-2020
2018 2019 2020
10:30-11:45
9.30-17.00
0900-1700
0630-0745
1886-1960
$1,234,567.89
$1234567
1.234.567,89 €
12 345 678 руб
Rp 15.250.500
EUR 1250000
12345.67
10.99-12.99
$1250-1750
1000-2000
1 000 000
25000000
3.14159265
10/10 10/10
sizes 8 10 12 14
1 2 3 4 5 6 7 8 9 10
5 stars, 2 hours, flight 1549 in 2019. 2020 was worse
RTX 4090
@united 2@3.50""".splitlines()


@pytest.mark.parametrize("form", ["{}", "Write to {}.", "({})", "on 31/03/2024 {} at 10:30, $5"])
def test_addresses_and_numbers_are_masked_whole(form):
    for details, mask in (ADDRESSES, "[e-mail]"), (NUMBERS, "[number]"):
        results = {detail: masked(form.format(detail)) for detail in details}
        assert results == dict.fromkeys(details, form.format(mask))


@pytest.mark.parametrize("form", ["{}", "It was {}.", "({})"])
def test_dates_times_prices_and_quantities_stay(form):
    texts = [form.format(text) for text in HARMLESS]
    assert [masked(text) for text in texts] == texts


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("请发到ann@example.org或打13800138000谢谢", "请发到[e-mail]或打[number]谢谢"),
        ("a@example.org,b@example.org", "[e-mail],[e-mail]"),
        ("<mailto:ann@example.org>", "<mailto:[e-mail]>"),
        ("tel:4155550142 $5 a call", "tel:[number] $5 a call"),
        ("paid $50 415-555-0142", "paid $50 [number]"),
        ("paid $50 415 555 0142", "paid $[number]"),
        ("card 4111 1111 1111 1111 EUR", "card [number] EUR"),
        ("415-555-0142 10:30", "[number] 10:30"),
    ],
)
def test_what_stands_beside_a_detail(text, expected):
    assert masked(text) == expected


@pytest.mark.parametrize(
    "unit",
    ["a", "a.", "1", "1 ", "111 ", "1.", "a@", "a%40", "@a.", "字", '"', "2020 ", "AB12", "("],
)
def test_the_time_is_linear(unit):
    def seconds(n_repeats):
        start = time.process_time()
        masked(f"1234567 a@b{unit * n_repeats}!")
        return time.process_time() - start

    masked("é")
    assert seconds(40_000) < 30 * seconds(4000) + 0.05
