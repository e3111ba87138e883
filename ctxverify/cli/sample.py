"""`ctxverify sample`."""

import click

from ctxverify._util.deadline import check_deadline
from ctxverify._util.formatting import format_count
from ctxverify.cli.options import check_output, monitor_work, task_options
from ctxverify.cli.output import json_option, print_json, print_line
from ctxverify.errors import InputError


@click.command("sample")
@task_options
@click.option("-m", "--m", "m", type=int, required=True, help="Examples in a context.")
@click.option("--episodes", type=click.IntRange(1, 1_000_000), help="Write a batch of so many, each with its own task.")
@click.option("--seed", type=click.IntRange(0), help="By default a fresh one, which is printed.")
@click.option("-o", "--output", metavar="FILE", required=True, help="A .csv, .tsv, .npz or .json file.")
@json_option
def command(
    family: str,
    n: int,
    r: int | None,
    eta: str,
    kind: str | None,
    m: int,
    episodes: int | None,
    seed: int | None,
    output: str,
    as_json: bool,
) -> None:
    """Draw a hidden task and write a context of its examples.

    With --json the hidden task is printed too.
    """
    import secrets

    from ctxverify.contexts.sampling import sample_episode
    from ctxverify.families.halfspace import MAX_SAMPLED_ENTRIES
    from ctxverify.files.writing import write_context

    check_output(output)
    if episodes and episodes * (m + 1) * max(n, 1) > MAX_SAMPLED_ENTRIES:
        raise InputError(f"this batch would hold more than the limit of {MAX_SAMPLED_ENTRIES:,} entries")
    seed = secrets.randbelow(10**9) if seed is None else seed
    seeds = [[seed, index] for index in range(episodes)] if episodes else [seed]
    samples = []
    with monitor_work():
        for episode_seed in seeds:
            check_deadline("sampling")
            samples.append(sample_episode(family, n, m, r, eta, kind=kind, seed=episode_seed))
        write_context([episode.context for episode in samples] if episodes else samples[0].context, output)
    if as_json:
        tasks = {"tasks": [episode.task for episode in samples]} if episodes else {"task": samples[0].task}
        print_json({"output": output, "family": family, "seed": seed, **tasks})
    else:
        batch = f"{format_count(episodes, 'episode')} of " if episodes else ""
        print_line(f"Wrote {batch}{format_count(m, 'example')} of family {family} to {output}, with seed {seed}.")
