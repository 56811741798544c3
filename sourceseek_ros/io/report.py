"""Formats the result of a search as JSON objects and as text."""

from collections.abc import Iterable
from typing import Any

from sourceseek_ros.types.estimate import Source
from sourceseek_ros.types.finding import Finding
from sourceseek_ros.types.result import Result


def source_to_dict(source: Source) -> dict[str, Any]:
    """Return the object for `source` that --json prints. It omits what is not inferred."""
    x, y = source.position.tolist()
    z_95 = None if source.z_95 is None else list(source.z_95)
    optional = {"strength": source.strength, "z": source.z, "z_95": z_95}
    record = {"x": x, "y": y, "radius_95": source.radius_95}
    return record | {key: value for key, value in optional.items() if value is not None}


def finding_to_dict(finding: Finding) -> dict[str, Any]:
    """Return the object for `finding` that --json prints."""
    return {"kind": finding.kind.name.lower(), "text": finding.text, **finding.values}


def result_to_dict(result: Result) -> dict[str, Any]:
    """Return the object that `sourceseek search --json` prints."""
    return {
        "found": result.found,
        "sources": [source_to_dict(source) for source in result.sources],
        "note": result.note,
        "findings": [finding_to_dict(finding) for finding in result.findings],
        "steps": result.steps,
        "seconds": result.seconds,
        "collisions": result.collisions,
        "path_length": result.path_length,
        "truth": [{"x": x, "y": y} for x, y in result.truth.tolist()],
        "error": result.error,
        "success": result.success,
    }


def format_source(source: Source) -> str:
    x, y = source.position.tolist()
    return f"({x:.2f}, {y:.2f}) m, within {source.radius_95:.2f} m at 95%{format_height(source)}"


def format_height(source: Source) -> str:
    """Return a suffix with the height of `source` and its bounds; "" if it is not inferred."""
    if source.z is None:
        return ""
    bounds = " ({:.2f} to {:.2f} m at 95%)".format(*source.z_95) if source.z_95 else ""
    return f", at a height of {source.z:.2f} m{bounds}"


def format_declaration(source: Source, nu: float) -> str:
    """Describe a declared source, or for `nu` > 0 a position whose signal is at least `nu`."""
    if not nu:
        return f"Source found at {format_source(source)}"
    x, y = source.position.tolist()
    return (
        f"A signal of {nu:g} or more found at ({x:.2f}, {y:.2f}) m, "
        f"with its source within {source.radius_95:.2f} m at 95%"
    )


def format_findings(findings: Iterable[Finding]) -> list[str]:
    """Return one line of a summary for each finding."""
    return [f"Finding: {finding.text}." for finding in findings]


def format_summary(result: Result) -> str:
    """Return the text that `sourceseek search` prints."""
    lines = [
        format_declaration(source, result.nu)
        if result.found
        else f"Not found. Best guess: {format_source(source)}"
        for source in result.sources
    ] or ["Not found."]
    if result.note:
        lines.append(f"Note: {result.note}.")
    lines += format_findings(result.findings)
    truth = ", ".join(f"({x:.2f}, {y:.2f})" for x, y in result.truth.tolist())
    error = "" if result.error is None else f"; off by {result.error:.2f} m"
    lines.append(f"Truth: {truth or 'there is no source'}{error}")
    lines.append(
        f"{result.steps} steps, {result.seconds:g} s of mission time, "
        f"{result.path_length:.1f} m travelled, {result.collisions} collisions"
    )
    return "\n".join(lines)
