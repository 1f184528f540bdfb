"""Simulated classes in which some students copied, for tests and benchmarks of `similar`.

Honest students make the same few points in their own choice of words, and prefer the same words.
In a pattern, `[a|b]` is a choice, and the first is the likeliest.
"""

# ruff: noqa: E501, SIM905
import random
import re

OPENING = "[|I think |Well, |In my view |Basically |It seems that |To be fair, |As far as I can tell |Honestly ]"
ASIDES = [
    "[That|This|It] [surprised me|was new to me|took me a while|makes sense now|seems odd|is worth "
    "remembering] [at first|after the lab|when I tried it|in hindsight|on reflection]",
    "[I|We] [checked|saw|confirmed|noticed|tested] [this|it|that] [with|using|on|in] the "
    "[slider|plot|matrix|curve|table|output] [above|earlier|just now|from before]",
    "[A doctor|The clinic|A patient|A radiologist|Any user] [would|will|might|should] "
    "[care|worry|ask|complain] [about|over] [that|this|the misses|the cost|the alarms]",
]
QUESTIONS = {
    "baseline": [
        "[ZeroR|the baseline|this classifier|the majority rule|it] [always|only|simply|just] "
        "[predicts|says|answers|picks|outputs] [benign|the majority class|the common label|negative|"
        "no cancer] [so|and so|which means|therefore|hence] [it|the model] [finds|detects|catches|"
        "flags] [nothing|no tumours|no malignant spots|none of the positives|zero cases]",
        "[its|the] accuracy [is|looks|seems|comes out] [high|great|very good|impressive|excellent] "
        "[because|since|as|only because] [most|nearly all|almost all|98% of] [spots|cases|rows|"
        "examples|samples] are [benign|negative|healthy|harmless]",
        "[a|any|some] [random|blind|coin-flipping|naive] [guesser|guess|model|rule] [beats|outdoes|"
        "does better than|improves on] [it|ZeroR|the baseline] [on|in|for|in terms of] [recall|"
        "sensitivity|the F score] [but not|though not|yet never|and not] [accuracy|overall correctness]",
    ],
    "extremes": [
        "[perfect|100%|full|complete] recall is [always|trivially|easily|certainly] [possible|reachable|"
        "achievable|attainable] [by|through|if you try|simply by] [flagging|marking|labelling|calling] "
        "[everything|every spot|all cases|each row] [|as positive|malignant|suspicious]",
        "[perfect|100%|full] precision [is not|cannot be|may not be|is never] [guaranteed|promised|"
        "assured|certain] [because|since|as|given that] the [top|highest|best|most confident] "
        "[score|ranked spot|prediction|leaf] [may|might|could|can] [be|include|hold|contain] [a benign "
        "one|a false alarm|a negative|a healthy case]",
        "[two|some|different] [spots|cases|rows|patients] with [the same|identical|equal|matching] "
        "[measurements|features|values|inputs] [get|receive|share|must have] [one|the same|a single] "
        "[prediction|score|label|answer] [so|and then|which means] [one|something] is [wrong|lost|missed]",
    ],
    "clinics": [
        "[at|for|in] [clinic A|the first clinic|A] [the|its] sensitivity [stays|remains|is|keeps] "
        "[the same|unchanged|constant|as it was] [because|since|as] [the rule|the cutoff|the model] "
        "[is fixed|does not change|was not refitted|is kept]",
        "[the|its|their] precision [falls|drops|goes down|decreases|gets worse] [as|because|when|since] "
        "[there are|we have|it sees] [fewer|less|far fewer|not as many] [true positives|real no-shows|"
        "hits|missed appointments] [beside|for|next to|against] the [false ones|false alarms|errors]",
        "[clinic B|the second clinic|B] [refits|retrains|fits again|relearns] [so|and|therefore] [its|the] "
        "[cutoff|boundary|threshold in days] [moves|shifts|goes|slides] [up|later|to the right|further out] "
        "and [sensitivity|recall] [falls|drops|suffers|shrinks]",
    ],
}
FORMULAS = [
    "{a} = [TP + FN|FN + TP|sum((TP, FN))|matrix.sum(axis=1).max()|int(labels.sum())|float(TP) + FN]",
    "{b} = [TP / {a}|1 - FN / {a}|np.divide(TP, {a})|TP * {a} ** -1|round(TP / {a}, 8)]",
    "{c} = [TP / (TP + FP)|1 - FP / (FP + TP)|evl.precision(1)|TP / float(FP + TP)|TP / sum((FP, TP))]",
    "[||print({b}, {c})|assert 0 <= {b} <= 1|{d} = max({b}, {c})|print('recall', round({b}, 3))]",
    "[||if not {a}: raise ValueError({a})|{d} = dict(r={b}, p={c})|display(pd.Series(({b}, {c})))]",
    "f2 = [5 * {b} * {c} / (4 * {c} + {b})|(1 + 2**2) * {c} * {b} / (2**2 * {c} + {b})|"
    "5 / (4 / {b} + 1 / {c})|1 / (0.8 / {b} + 0.2 / {c})|np.average((1 / {b}, 1 / {c}), weights=(4, 1)) ** -1]",
]
PROGRAM = [
    "[{a} = np.argsort(-scores)|{a} = scores.argsort().tolist()|{a} = sorted(range(len(scores)), key=scores.item)]",
    "[{b}, {c} = 0, 0|{b} = {c} = 0|{b} = 0.0\n{c} = 0.0]\n[{d} = list()|{d} = dict()|{d} = deque()]",
    "for i in [{a}|reversed({a})|list({a})|np.flip({a})]:",
    "    if [labels.item(i) == 1|labels.item(i)|labels.take(i) > 0|not labels.take(i) == 0]:",
    "        [{b} += 1|{b} = {b} + 1|{b} = 1 + {b}]\n    [else|elif labels.item(i) == 0]:",
    "        [{c} += 1|{c} = {c} + 1]\n    rate = [{b} / labels.sum()|{b} / sum(labels)|{b} / (labels == 1).sum()|{b} / np.count_nonzero(labels)]",
    "    alarm = [{c} / (len(labels) - labels.sum())|{c} / (labels == 0).sum()|{c} / sum(1 - labels)|{c} / (TN + FP)]",
    "    [{d}.append((alarm, rate))|{d}.append(dict(x=alarm, y=rate))|{d} += ((alarm, rate),)|{d}.insert(0, (rate, alarm))]",
    "[curve = pd.DataFrame({d})|curve = np.array({d})|curve = list(zip(*{d}))|curve = np.asarray({d}).T]",
    "[||print(len({d}))|assert len({d}) == len(scores)|print({b}, {c})]",
    "area = [np.trapezoid(*curve)|sum(np.diff(alarm) * rate)|auc(*curve)|float(np.dot(np.diff(alarm), rate))]",
    "[plt.plot(*curve)|plt.step(*curve, where='post')|fig, ax = plt.subplots()\nax.plot(*curve)]",
    "[||plt.xlabel('FPR')|plt.title(round(area, 3))|plt.grid(True)]\n[area|print(area)|round(area, 4)|plt.show()]",
]
"""Code of about 18 lines, which is only ever compared and never run."""
SEARCH = [
    "def [cost|total_cost|loss]({a}[|, miss=10|, miss=10, alarm=1]):",
    "    {b} = [scores >= {a}|scores > {a}|np.where(scores >= {a}, 1, 0)|(scores >= {a}).astype(int)]",
    "    {c} = [((labels == 1) & ~{b}).sum()|np.sum(labels > {b})|sum(t and not p for t, p in zip(labels, {b}))|np.logical_and(labels, 1 - {b}).sum()]",
    "    {d} = [((labels == 0) & {b}).sum()|np.sum(labels < {b})|{b}.sum() - (labels * {b}).sum()]",
    "    return [10 * {c} + {d}|{c} * 10 + {d} * 1|({d} + 10 * {c}) / len(labels)|np.dot(({c}, {d}), (10, 1))]",
    "grid = [np.linspace(0, 1, 101)|np.arange(0, 1, 0.01)|np.unique(scores)|sorted(set(scores))|np.linspace(0.01, 0.99, 50)]",
    "costs = [list(map(cost, grid))|np.vectorize(cost)(grid)|dict((t, cost(t)) for t in grid)|pd.Series(grid).apply(cost)]",
    "best = [grid.take(np.argmin(costs))|min(grid, key=cost)|min(zip(costs, grid))|costs.idxmin()]",
    "[||plt.plot(grid, costs)|plt.semilogy(grid, costs)|plt.scatter(grid, costs, s=4)]",
    "[||plt.axvline(best)|assert 0 < best < 1]\n[best|print(best)|print('best', best, cost(best))]",
]
"""Code of about 11 lines, kept apart from those on which `similar` was tuned."""
_NAMES = "p r pos rec prec total n x y tmp val sens ppv positives result num first second".split()


def _choose(pattern, draw):
    def one(found):
        options = found[1].split("|")
        return draw.choices(options, [1 / (rank + 1) for rank in range(len(options))])[0]

    return re.sub(r"\[([^][]*)\]", one, pattern)


def points_made(question, draw):
    return [at for at in range(len(QUESTIONS[question])) if draw.random() < 0.8] or [0]


def prose(question, draw, made=None):
    points = [QUESTIONS[question][at] for at in made or points_made(question, draw)]
    points += [aside for aside in ASIDES if draw.random() < 0.25]
    sentences = [_choose(OPENING + point, draw) for point in points]
    return " ".join(f"{sentence[0].upper()}{sentence[1:]}." for sentence in sentences)


def code(draw, steps=FORMULAS):
    names = dict(zip("abcd", draw.sample(_NAMES, 4), strict=True))
    return "\n".join(filter(None, (_choose(step, draw).format(**names) for step in steps)))


def _reworded(text, draw):
    words = text.split()
    for at in draw.sample(range(len(words)), max(1, len(words) // 12)):
        words[at] = draw.choice(["really", "thus", "indeed", "kind of", "clearly"])
    return " ".join(words)


def _renamed(source, draw):
    new = {name: f"{name[::-1]}_{draw.randrange(9)}" for name in _NAMES}
    renamed = re.sub(r"(?<![\w.'])\w+(?![\w=])", lambda word: new.get(word[0], word[0]), source)
    return "# my own work\n" + renamed.replace(" / ", "/").replace("'", '"')


DISGUISES = {
    "none": lambda text, draw: text,
    "case and spacing": lambda text, draw: text.upper().replace(". ", ".\n\n").replace(" ", "  "),
    "a few words": _reworded,
    "order": lambda text, draw: ". ".join(reversed(text.rstrip(".").split(". "))) + ".",
}


def simulate(questions, size, seed, copiers=0.05, steps=FORMULAS):
    """Each student's answers, and for each pair that copied, which answers and in what disguise."""
    draw = random.Random(seed)
    students = [f"s{number:04}" for number in range(size)]
    answers = {
        s: {q: prose(q, draw) for q in questions} | {"code": code(draw, steps)} for s in students
    }
    chosen, copies = draw.sample(students, 2 * round(copiers * size)), {}
    for source, copier in zip(chosen[::2], chosen[1::2], strict=True):
        everything, disguise = [*questions, "code"], draw.choice(list(DISGUISES))
        copied = draw.choice([everything, draw.sample(everything, 1)])
        for name in copied:
            how = _renamed if name == "code" else DISGUISES[disguise]
            answers[copier][name] = how(answers[source][name], draw)
        copies[tuple(sorted((source, copier)))] = copied, disguise
    return answers, copies
