"""Valid question words, drawn so that extremes are common."""

from vdp_chain.privacy.mechanisms import COIN_SCALE, Laplace, Window
from vdp_chain.protocol.identity.attributes import MISSING
from vdp_chain.protocol.questions.question_word import Bucketing, QuestionWord


def between(source, least, most):
    near = min(least + 200, most)
    return source.choice([least, most, source.randint(least, most), source.randint(least, near)])


def random_window(source):
    buckets = between(source, 2, 128)
    return Window(buckets, between(source, 1, buckets), between(source, 1, COIN_SCALE - 1))


def random_word(source):
    kind = source.choice(["window", "laplace", "range", "choice"])
    is_range = kind == "range"
    missing = kind in {"range", "choice"} and source.random() < 0.5
    if kind == "laplace":
        bits = between(source, 1, 7)
        mechanism = Laplace(tuple(between(source, 0, COIN_SCALE // 2) for _ in range(bits)))
    else:
        buckets = 2 + missing if is_range else between(source, 2 + missing, 128)
        width = 1 if missing else between(source, 1, buckets)
        mechanism = Window(buckets, width, between(source, 1, COIN_SCALE - 1))
    lower = between(source, 0, MISSING - 1)
    step = between(source, 1, MISSING - lower if is_range else MISSING)
    bucketing = Bucketing(source.randrange(16), mechanism.buckets, lower, step, is_range, missing)
    return QuestionWord(bucketing, mechanism, same_answer=source.random() < 0.3)


def code_near(source, bucketing):
    """A real code, usually at or beside the edge of a bucket."""
    edge = bucketing.lower + bucketing.step * source.randint(0, bucketing.buckets)
    code = source.choice([edge - 1, edge, edge + 1, between(source, 0, MISSING - 1)])
    return min(max(code, 0), MISSING - 1)


def unpack_answers(packed):
    """The four signed answers, a byte each and the first lowest."""
    return list(packed.to_bytes(4, "little"))
