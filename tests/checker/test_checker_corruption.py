"""On any mutant of a certificate the checker does not raise, and accepts no false claim."""

import pytest
from certificate_samples import KINDS, VERSION_1_KINDS, VERSION_2_KINDS, get_samples
from claim_oracle import is_claim_true
from hypothesis import given
from hypothesis import strategies as st
from mutations import (
    convert_row_encoding,
    generate_mutants,
    iterate_json_paths,
    list_malformed_values,
    mutate_value,
    replace_at_path,
)

from ctxverify import checker

json_values = st.recursive(
    st.none() | st.booleans() | st.integers(-2, 3) | st.floats() | st.text("01/-x", max_size=4),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text("012", max_size=1), inner, max_size=3),
    max_leaves=5,
)


@pytest.mark.parametrize("kind", KINDS)
def test_sample_is_true_and_has_same_verdict_in_every_row_encoding(kind):
    for certificate in get_samples(kind):
        verdict = checker.check(certificate)
        assert verdict.valid and is_claim_true(certificate)
        assert checker.check(convert_row_encoding(certificate, list)) == verdict
        assert checker.check(convert_row_encoding(certificate, dict)) == verdict


@pytest.mark.parametrize("kind", VERSION_1_KINDS)
def test_version_2_includes_version_1(kind):
    for certificate in get_samples(kind):
        assert checker.check(certificate | {"format": "ctxverify/1"}).valid
        assert checker.check(certificate | {"format": "ctxverify/2"}) == checker.check(certificate)


@pytest.mark.parametrize("kind", VERSION_2_KINDS)
def test_version_1_rejects_version_2_features(kind):
    verdict = checker.check(get_samples(kind)[0] | {"format": "ctxverify/1"})
    assert not verdict.valid and "ctxverify/1 does not have" in verdict.message


@pytest.mark.parametrize("kind", KINDS)
def test_mutant_is_accepted_only_if_its_claim_is_true(kind):
    mutants = [mutant for sample in get_samples(kind) for mutant in generate_mutants(sample, mutate_value)]
    accepted = [mutant for mutant in mutants if checker.check(mutant).valid]
    assert [mutant for mutant in accepted if not is_claim_true(mutant)] == []
    assert len(accepted) < len(mutants)


@pytest.mark.parametrize("kind", KINDS)
def test_malformed_certificate_is_rejected(kind):
    first, *others = get_samples(kind)
    for sample in [convert_row_encoding(first, dict), *others]:
        mutants = generate_mutants(sample, list_malformed_values)
        assert [mutant for mutant in mutants if checker.check(mutant).valid] == []


@given(kind=st.sampled_from(KINDS), data=st.data())
def test_arbitrary_json_at_several_paths_proves_no_false_claim(kind, data):
    certificate = get_samples(kind)[0]
    for _ in range(3):
        path = data.draw(st.sampled_from([path for path, _ in iterate_json_paths(certificate)]))
        certificate = replace_at_path(certificate, path, data.draw(json_values))
        assert not checker.check(certificate).valid or is_claim_true(certificate)
