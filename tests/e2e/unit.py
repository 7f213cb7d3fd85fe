"""Run the cmocka programs that `make test-programs` builds from tests/unit/*_test.c."""
from harness import places
from harness.commands import succeed
from harness.runner import each


@each(sorted(source.stem for source in (places.TESTS / "unit").glob("*_test.c")))
def test_cmocka(name):
    succeed(places.BUILD / "sanitized/tests/unit" / name, cwd=places.ROOT)
