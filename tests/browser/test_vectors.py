"""browser/test/vectors.test.ts holds the TypeScript to the same file."""

from tools import wallet_vectors


def test_python_gives_the_vectors():
    expected = wallet_vectors.VECTORS.read_text().splitlines()
    assert wallet_vectors.rendered().splitlines() == expected, "Run `make generate`."
