"""From a job's flags to its settings."""

from typing import Any

from knotwise.choices import choices_of, parse_numbers, settings_from
from knotwise.exports.study import open_study
from knotwise.preparing.formulas import is_text
from knotwise.preparing.problem import choose_target, pose
from knotwise.preparing.steps import prepare
from knotwise.runs.piecewise import ROWS_FOR_AN_ENSEMBLE
from knotwise.runs.predicting import model_column
from knotwise.settings import DataSteps, FormulaColumn, RegressionSettings, Settings
from knotwise.source import Source
from splr.errors import InputError


def settings_of_flags(job: str, source: Source, flags: dict[str, Any]) -> Settings:
    choices = choices_of(open_study(flags["like"]).settings) if flags["like"] else {}
    choices |= {name: value for name, value in flags.items() if value not in (None, (), [])} | {"job": job}
    steps = choices["data"] = _data_steps(choices.get("data", DataSteps()), flags)
    if name := flags.get("variable_set"):
        if name not in steps.sets:
            raise InputError(f"There is no set “{name}”. The --like study has: {', '.join(steps.sets) or 'none'}.")
        choices |= dict(steps.sets[name])
    if targets := choices.get("targets"):
        if len(targets) > 1 and job not in ("piecewise", "search"):
            raise InputError("Only a piecewise run or a search takes several targets. Give one --target.")
        choices |= {"target": targets[0], "other_targets": targets[1:]}
    if job == "forecast" and not choices.get("date"):
        raise InputError("Name the date column with --date.")
    for key in ("fixed_knots", "edited_knots", "knot_caps", "through", "preparation"):
        choices[key] = dict(choices.get(key) or {})
    choices["parameters"] = "\n".join(flags.get("parameters", ())) or choices.get("parameters")
    if job == "piecewise":
        effort = choices.get("ensemble", "quick" if len(source.table) <= ROWS_FOR_AN_ENSEMBLE else "none")
        choices["ensemble"] = None if effort == "none" else effort
    if flags.get("through"):
        choices |= _point(choices, source)
    if job == "curves" and choices.get("x") and not (choices.get("specimen") or choices.get("pairs")):
        from knotwise.runs.curves import likely_specimen

        choices["specimen"] = likely_specimen(prepare(source, steps).table, choices["x"])
    return _with_clusters(choices, source, flags.get("clusters", []))


def _data_steps(steps: DataSteps, flags: dict[str, Any]) -> DataSteps:
    codes, units = dict(steps.missing_codes), dict(flags["unit"])
    for name, text in flags["missing"]:
        codes[name] = [*codes.get(name, []), *parse_numbers(text, f"The code for missing in {name}")]
    columns = list(steps.columns)
    columns += [FormulaColumn(name=name, formula=text, unit=units.pop(name, "")) for name, text in flags["add"]]
    if units:
        raise InputError(f"--unit is for a column made with --add, and “{next(iter(units))}” is not one.")
    for kind in ("prediction", "error"):
        for name, study in flags.get(kind, []):
            column = model_column(earlier := open_study(study), name, kind)
            # The earlier model needs the columns that were added for it, and its codes for missing.
            used = [*column.inputs, *filter(None, [column.target, column.groups, column.weights, column.order])]
            wanted = set(prepare(earlier.source, earlier.settings.data).made_from(used)) - {c.name for c in columns}
            columns += [*(added for added in earlier.settings.data.columns if added.name in wanted), column]
            codes = {key: known for key, known in earlier.settings.data.missing_codes.items() if key in wanted} | codes
    return steps.changed(
        missing_codes=codes,
        columns=columns,
        filters=[*steps.filters, *flags["where"]],
        drop_repeats=steps.drop_repeats or bool(flags["drop_repeats"]),
    )


def _point(choices: dict[str, Any], source: Source) -> dict[str, Any]:
    settings = settings_from(choices | {"through": None, "through_target": None})
    assert isinstance(settings, RegressionSettings)
    prepared, typed = prepare(source, settings.data), choices["through"]
    target = choose_target(prepared, settings.target, settings.set_aside)
    point: dict[str, Any] = dict(typed)
    for name, text in typed.items():
        if name in prepared.table and not is_text(prepared.table[name]):
            point[name] = next(iter(parse_numbers(text, f"The point's {name}")), None)
    return {"through_target": point.pop(target, None), "through": point}


def _with_clusters(choices: dict[str, Any], source: Source, clusters: list[tuple[str, str]]) -> Settings:
    if clusters:
        names = dict(clusters)
        without = {
            "groups": None if choices.get("groups") in names else choices.get("groups"),
            "inputs": [name for name in choices.get("inputs", ()) if name not in names] or None,
        }
        settings = settings_from(choices | without)
        assert isinstance(settings, RegressionSettings)
        problem = pose(prepare(source, settings.data), settings)
        numbers = [name for name in problem.inputs if not is_text(problem.rows[name])]
        added = [{"kind": "clusters", "name": name, "count": count, "inputs": numbers} for name, count in clusters]
        choices["data"] = settings.data.changed(columns=[*settings.data.columns, *added])
    return settings_from(choices)
