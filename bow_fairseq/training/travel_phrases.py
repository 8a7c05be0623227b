"""A synthetic Chinese-English corpus of travel phrases, from a small model-written grammar."""

import random
import re
from itertools import product

_WORDS = {
    "place": "机场=airport 火车站=station 酒店=hotel 博物馆=museum 医院=hospital 银行=bank "
    "公园=park 餐厅=restaurant 市场=market 药店=pharmacy 图书馆=library 海滩=beach",
    "city": "北京=Beijing 上海=Shanghai 伦敦=London 巴黎=Paris 东京=Tokyo 罗马=Rome "
    "柏林=Berlin 悉尼=Sydney",
    "day": "今天=today 明天=tomorrow 星期一=on_Monday 星期三=on_Wednesday 星期五=on_Friday "
    "下周=next_week",
    "vehicle": "火车=train 公交车=bus 出租车=taxi 地铁=subway 船=boat",
    "count": "两=two 三=three 四=four 五=five 六=six",
    "drink": "茶=tea 咖啡=coffee 水=water 果汁=juice 牛奶=milk 啤酒=beer",
    "thing": "护照=passport 钱包=wallet 手机=phone 行李=luggage 雨伞=umbrella 相机=camera "
    "钥匙=key 地图=map",
    "who": "我=I 我们=we 他们=they",
    "owner": "我的=my 他的=his 她的=her 我们的=our",
}

_PATTERNS = (
    ("请问，{city}的{place}在哪里？", "excuse me, where is the {place} in {city}?"),
    ("{who}{day}想去{city}。", "{who} want to go to {city} {day}."),
    ("{who}{day}坐{vehicle}去{place}。", "{who} will go to the {place} by {vehicle} {day}."),
    ("{who}要{count}张{day}去{city}的票。", "{who} need {count} tickets to {city} {day}."),
    ("请给{owner}朋友{count}杯{drink}。", "please give {owner} friend {count} cups of {drink}."),
    ("{owner}{thing}丢在{place}了。", "{owner} {thing} was lost at the {place}."),
    ("{place}{day}开门吗？", "is the {place} open {day}?"),
    ("坐{vehicle}去{place}要多少钱？", "how much is the {vehicle} to the {place}?"),
    ("你在{vehicle}上看到{owner}{thing}了吗？", "did you see {owner} {thing} on the {vehicle}?"),
    ("{who}会在{city}住{count}天。", "{who} will stay in {city} for {count} days."),
)
_FROM_EACH_PATTERN = 320
_TEST_PAIRS = 200


def travel_phrases() -> tuple[list[tuple[str, str]], list[tuple[str, str]]]:
    """Training pairs and test pairs; no test sentence is among the training ones."""
    draw = random.Random(1)
    pairs = []
    for chinese, english in _PATTERNS:
        slots = re.findall(r"{(\w+)}", chinese)
        fillings = list(product(*([w.split("=") for w in _WORDS[slot].split()] for slot in slots)))
        for filling in draw.sample(fillings, min(len(fillings), _FROM_EACH_PATTERN)):
            source, target = (
                pattern.format(**dict(zip(slots, words, strict=True)))
                for pattern, words in zip(
                    (chinese, english), zip(*filling, strict=True), strict=True
                )
            )
            pairs.append((source, (target[0].upper() + target[1:]).replace("_", " ")))
    draw.shuffle(pairs)
    return pairs[_TEST_PAIRS:], pairs[:_TEST_PAIRS]
