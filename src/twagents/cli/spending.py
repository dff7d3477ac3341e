"""Says what `bench` is about to spend, and stops a costly run that has no budget."""

from rich.console import Console

from twagents.errors import InputError
from twagents.runner.estimate.pending import pending
from twagents.runner.estimate.usage import Usage
from twagents.runner.planning.plan import Plan
from twagents.runner.storage.folder import RunFolder
from twagents.writing import visible

MOST_DOLLARS_UNASKED = 5
_WAY_OUT = "Give --budget DOLLARS, the most that you want to spend."


def check_cost(plan: Plan, folder: RunFolder, console: Console) -> None:
    """Prints the expected cost of what is left to play. Calls no model, and writes no run."""
    model, budget = plan.experiment.model, plan.experiment.budget
    prices, limit = model.prices, budget and budget.dollars
    is_free = prices and not prices.input and not prices.output
    if is_free or not any(agent.needs.model for agent in plan.agents.values()):
        return
    left = [each for each in pending(plan, folder) if each.expected.calls]
    if not left:
        return

    def say(sentence: str) -> None:
        console.print(visible(sentence), markup=False, highlight=False, soft_wrap=True)

    if prices is None:
        say(
            f"The prices of {model.shown_name} are unknown, so nothing limits what this costs. "
            "--dry-run counts the calls and tokens."
        )
        return
    known = sum((each.expected for each in left if each.expected.is_known), Usage())
    dollars = known.dollars(prices)
    cost = f"about ${dollars:,.2f} for {round(known.calls):,} calls of {model.shown_name}"
    entries = (plan.agents[each.label].entry for each in left if not each.expected.is_known)
    if unknown := ", ".join(dict.fromkeys(entries)):
        cost = f"unknown for {unknown}" + (f", and {cost} for the rest" if known.calls else "")
    say(f"Expected cost: {cost}.")
    if limit:
        short = " That is less than expected, so it may leave no score." * (limit < dollars)
        say(f"The run stops once its folder has cost ${limit:,g}.{short}")
    elif unknown:
        raise InputError(
            f"the calls of {unknown} can't be estimated, so nothing was played. {_WAY_OUT}"
        )
    elif dollars > MOST_DOLLARS_UNASKED:
        raise InputError(
            f"the expected ${dollars:,.2f} is above ${MOST_DOLLARS_UNASKED}, so nothing was "
            f"played. {_WAY_OUT} --dry-run shows what makes up the cost, and --count N plays less."
        )
