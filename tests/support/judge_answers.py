"""Answers for a scripted judge."""

import re


def is_for_the_judge(request):
    return "The agent did ___ at achieving the objective" in request.prompt


def verdict(label, turns=(1,), reason="As the turn shows."):
    return {"turns": list(turns), "reason": reason, "label": label}


def judge_answer(label, *criteria):
    """The overall label, then one for each criterion in order. Each cites the first turn."""
    numbered = [{"criterion": number, **verdict(each)} for number, each in enumerate(criteria, 1)]
    return {"criteria": numbered, "overall": verdict(label)}


def judging(label):
    """Answers any request to the judge with one label, overall and for every criterion that it lists."""
    return lambda request: judge_answer(
        label, *[label] * len(re.findall(r"^Criterion \d+:", request.prompt, re.MULTILINE))
    )
