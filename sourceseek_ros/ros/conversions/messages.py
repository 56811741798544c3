"""Conversions between the engine's types and this package's messages."""

import array
import math

import numpy as np

import sourceseek_ros.msg as msg
from sourceseek_ros.arrays import FloatArray
from sourceseek_ros.geometry.grid import Grid
from sourceseek_ros.ros.conversions.geometry import (
    create_header,
    decode_point,
    encode_point,
    encode_vector,
    seconds_to_ns,
    stamp_to_seconds,
)
from sourceseek_ros.types.belief import Belief
from sourceseek_ros.types.estimate import Estimate, Source
from sourceseek_ros.types.finding import Finding, FindingKind
from sourceseek_ros.types.particles import Particles
from sourceseek_ros.types.reading import Reading
from sourceseek_ros.types.result import Result

# Fields that Result and its message share without conversion.
_SCALAR_RESULT_FIELDS = (
    "found",
    "note",
    "steps",
    "seconds",
    "collisions",
    "path_length",
    "success",
    "nu",
)


def encode_reading(reading: Reading) -> msg.Reading:
    message = msg.Reading(
        header=create_header(seconds_to_ns(reading.time)),
        mission=reading.mission,
        robot=reading.robot,
        sequence=reading.sequence,
        position=encode_point(reading.position[:2]),
        value=float(reading.value),
        exposure=float(reading.exposure),
        saturated=reading.saturated,
        sensor=reading.sensor,
        position_error=float(reading.position_error or 0.0),
    )
    if reading.height is not None:
        message.has_z, message.position.z = True, float(reading.height)
    if reading.wind is not None:
        message.has_wind, message.wind = True, encode_vector(reading.wind)
    return message


def decode_reading(message: msg.Reading) -> Reading:
    position = decode_point(message.position)
    return Reading(
        position=np.append(position, message.position.z) if message.has_z else position,
        value=message.value,
        time=stamp_to_seconds(message.header.stamp),
        exposure=message.exposure,
        robot=message.robot,
        sequence=message.sequence,
        wind=decode_point(message.wind) if message.has_wind else None,
        mission=message.mission,
        saturated=message.saturated,
        sensor=message.sensor,
        position_error=message.position_error or None,
    )


def _encode_float32_array(values: FloatArray) -> "array.array[float]":
    return array.array("f", values.astype(np.float32, copy=False).tobytes())


def encode_belief(belief: Belief, stamp_ns: int) -> msg.Belief:
    grid = belief.grid
    message = msg.Belief(
        header=create_header(stamp_ns),
        origin=encode_point(np.array(grid.origin)),
        resolution=grid.resolution,
        rows=grid.shape[0],
        columns=grid.shape[1],
        probability=_encode_float32_array(belief.probability),
        latest=[encode_reading(reading) for reading in belief.latest.values()],
        max_speed=belief.max_speed if belief.max_speed < math.inf else 0.0,
    )
    if belief.hypotheses is not None:
        message.hypothesis_names = list(belief.hypotheses.names)
        message.hypothesis_values = _encode_float32_array(belief.hypotheses.values)
        message.hypothesis_weights = _encode_float32_array(belief.hypotheses.weights)
    if belief.request is not None:
        message.has_request, message.request = True, encode_point(belief.request)
    return message


def decode_belief(message: msg.Belief, cached_grid: Grid | None = None) -> Belief:
    """Reuse `cached_grid` if it equals the message's grid, because a Grid caches its arrays."""
    shape = (message.rows, message.columns)
    grid = Grid((message.origin.x, message.origin.y), message.resolution, shape)
    particles = None
    if names := tuple(message.hypothesis_names):
        values = np.asarray(message.hypothesis_values).reshape(-1, len(names))
        particles = Particles(names, values, np.asarray(message.hypothesis_weights))
    return Belief(
        cached_grid if cached_grid is not None and cached_grid == grid else grid,
        np.asarray(message.probability).reshape(shape),
        {reading.robot: decode_reading(reading) for reading in message.latest},
        particles,
        decode_point(message.request) if message.has_request else None,
        max_speed=message.max_speed or math.inf,
    )


def _encode_source(source: Source) -> msg.Source:
    return msg.Source(
        position=encode_point(source.position),
        radius_95=float(source.radius_95),
        strength=math.nan if source.strength is None else float(source.strength),
        z=math.nan if source.z is None else float(source.z),
        z_95=np.array(source.z_95 or (math.nan, math.nan), float),
    )


def _decode_source(message: msg.Source) -> Source:
    strength = None if math.isnan(message.strength) else message.strength
    z = None if math.isnan(message.z) else message.z
    low, high = map(float, message.z_95)
    z_95 = None if math.isnan(low) else (low, high)
    return Source(decode_point(message.position), message.radius_95, strength, z, z_95)


def _encode_finding(finding: Finding) -> msg.Finding:
    return msg.Finding(
        kind=finding.kind.name,
        text=finding.text,
        sensor=finding.sensor,
        names=list(finding.values),
        values=[float(value) for value in finding.values.values()],
    )


def _decode_finding(message: msg.Finding) -> Finding:
    values = dict(zip(message.names, message.values))
    return Finding(FindingKind[message.kind], values, message.sensor)


def encode_estimate(estimate: Estimate, is_finished: bool, stamp_ns: int) -> msg.Estimate:
    final_state = msg.Estimate.FOUND if estimate.found else msg.Estimate.NOT_FOUND
    return msg.Estimate(
        header=create_header(stamp_ns),
        state=final_state if is_finished else msg.Estimate.SEARCHING,
        sources=[_encode_source(source) for source in estimate.sources],
        note=estimate.note,
        findings=[_encode_finding(finding) for finding in estimate.findings],
    )


def decode_estimate(message: msg.Estimate) -> Estimate:
    sources = tuple(map(_decode_source, message.sources))
    findings = tuple(map(_decode_finding, message.findings))
    return Estimate(message.state == msg.Estimate.FOUND, sources, message.note, findings=findings)


def encode_result(result: Result) -> msg.Result:
    return msg.Result(
        sources=[_encode_source(source) for source in result.sources],
        truth=[encode_point(position) for position in result.truth],
        findings=[_encode_finding(finding) for finding in result.findings],
        **{name: getattr(result, name) for name in _SCALAR_RESULT_FIELDS},
    )


def decode_result(message: msg.Result) -> Result:
    return Result(
        sources=tuple(map(_decode_source, message.sources)),
        truth=np.array([decode_point(point) for point in message.truth]).reshape(-1, 2),
        findings=tuple(map(_decode_finding, message.findings)),
        **{name: getattr(message, name) for name in _SCALAR_RESULT_FIELDS},
    )
