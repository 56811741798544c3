"""The validated, typed settings of a scenario."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any, Generic, TypeVar

from sourceseek_ros.errors import BadInput
from sourceseek_ros.estimation.base import Estimator
from sourceseek_ros.estimation.prior import PriorSettings
from sourceseek_ros.models.fields.base import Field
from sourceseek_ros.models.sensors.base import Sensor
from sourceseek_ros.motion.base import MotionModel
from sourceseek_ros.motion.waypoint_controller import UnicycleSettings
from sourceseek_ros.navigation.nav2_goals import Nav2Settings
from sourceseek_ros.planning.base import Planner
from sourceseek_ros.scenario import schema
from sourceseek_ros.scenario.default_estimator import AREA_KEYS, select_estimator
from sourceseek_ros.scenario.default_model import needs_robot_model, select_robot_model
from sourceseek_ros.scenario.groups import (
    AreaSettings,
    GeneralSettings,
    GridSettings,
    ModelSettings,
    RobotSettings,
    SimulationSettings,
)
from sourceseek_ros.sensing.anemometer import AnemometerSettings
from sourceseek_ros.sensing.conditioning import AdapterSettings
from sourceseek_ros.sensing.settings import DriveSettings, MissionSettings, PoseSettings
from sourceseek_ros.settings import SettingSpec, SettingValue, get_setting_specs
from sourceseek_ros.simulation.placements.uniform import Placement, WorldSettings
from sourceseek_ros.simulation.worlds.base import World
from sourceseek_ros.types.estimate import DeclarationSettings

T = TypeVar("T")
_MOUNT_SETTINGS = ("frame", "offset")  # of `adapter`; a further sensor inherits all the others


@dataclass(frozen=True)
class Component(Generic[T]):
    """The class that a setting such as `planner` selects."""

    name: str  # as the setting gives it
    implementation: type[T]
    settings: Any  # an instance of implementation.Settings


class ScenarioConfig:
    """Every settings group as a typed attribute, such as `config.drive.timeout`.

    `overrides` maps dotted keys such as "max_probability.alpha" to raw values; other settings
    take their defaults. `origins` maps a key to its file and line, for error messages.
    `other_planners` names user planners whose settings are accepted although they are not
    selected. `is_robot` marks the settings of a real robot, as any key of a hardware group does.
    Raises BadInput for any invalid key or value.
    """

    def __init__(
        self,
        overrides: Mapping[str, object],
        origins: Mapping[str, str] | None = None,
        other_planners: Iterable[str] = (),
        is_robot: bool = False,
    ) -> None:
        self.overrides: dict[str, SettingValue] = {}
        self._origins = origins or {}
        self._group_classes = dict(schema.COMMON_GROUPS)

        # The selected components determine which further groups exist.
        if needs_robot_model(overrides, is_robot):
            self._apply_robot_model(overrides)
        selecting_keys = (*schema.SELECTORS, *AREA_KEYS)
        self._apply_overrides({k: raw for k, raw in overrides.items() if k in selecting_keys})
        selected = self._select_components()
        active_groups = list(self._group_classes)
        for name in other_planners:
            planner = schema.SELECTORS["planner"].find_class(name)
            self._group_classes[schema.get_group_name("planner", name)] = planner.Settings
        self._apply_overrides(overrides)
        groups = {
            group: self._create_group(group, settings_class)
            for group, settings_class in (schema.HARDWARE_GROUPS | self._group_classes).items()
        }
        groups.setdefault("unicycle", UnicycleSettings())

        def get_component(selector: str) -> Any:
            if selector not in selected:
                return None
            name, implementation = selected[selector]
            return Component(name, implementation, groups[schema.get_group_name(selector, name)])

        self.model_field: Component[Field] | None = get_component("model.field")
        self.model_sensor: Component[Sensor] | None = get_component("model.sensor")
        if self.model_sensor and "unicycle" in active_groups:
            groups["unicycle"] = _limit_speed(groups["unicycle"], self.model_sensor)
        self.planner: Component[Planner] = get_component("planner")
        self.estimator: Component[Estimator] = get_component("estimator")
        self.motion: Component[MotionModel] = get_component("motion")
        self.world_kind: Component[World] = get_component("world.kind")
        self.world_field: Component[Field] | None = get_component("world.field")
        self.world_sensor: Component[Sensor] | None = get_component("world.sensor")
        self.world_placement: Component[Placement] = get_component("world.placement")

        self.general: GeneralSettings = groups[""]
        self.area: AreaSettings = groups["area"]
        self.grid: GridSettings = groups["grid"]
        self.robot: RobotSettings = groups["robot"]
        self.prior: PriorSettings = groups["prior"]
        self.declaration: DeclarationSettings = groups["declaration"]
        self.model: ModelSettings = groups["model"]
        self.world: WorldSettings = groups["world"]
        self.simulation: SimulationSettings = groups["simulation"]
        self.unicycle: UnicycleSettings = groups["unicycle"]
        self.adapter: AdapterSettings = groups["adapter"]
        self.adapters = _list_sensors(groups)  # `adapter`, then any further sensors
        self.anemometer: AnemometerSettings = groups["anemometer"]
        self.pose: PoseSettings = groups["pose"]
        self.drive: DriveSettings = groups["drive"]
        self.nav2: Nav2Settings = groups["nav2"]
        self.mission: MissionSettings = groups["mission"]

        self._active_groups = {group: groups[group] for group in active_groups}
        self._validate_model()

    def get_value(self, key: str) -> SettingValue:
        """Return a setting by its dotted key, for keys that are only known at run time."""
        return self.overrides[key] if key in self.overrides else self.get_spec(key).default

    def get_spec(self, key: str) -> SettingSpec:
        """Return the specification of a dotted key, or raise BadInput with a suggestion."""
        group, _, name = key.rpartition(".")
        settings_class = self._group_classes.get(group) or schema.find_builtin_group(group)
        if settings_class is None or name not in get_setting_specs(settings_class):
            suggestion = schema.suggest_key(key, self._group_classes)
            raise BadInput(f"unknown setting {key!r}: did you mean {suggestion!r}?")
        self._group_classes[group] = settings_class
        return get_setting_specs(settings_class)[name]

    def get_resolved_settings(self) -> dict[str, SettingValue]:
        """Return every setting of the active groups, and all overrides, by dotted key."""
        values = {
            schema.join_key(group, name): value
            for group, settings in self._active_groups.items()
            for name, value in asdict(settings).items()
        }
        return values | self.overrides

    def _apply_overrides(self, overrides: Mapping[str, object]) -> None:
        for key, raw in overrides.items():
            try:
                self.overrides[key] = self.get_spec(key).coerce(key, raw)
            except BadInput as error:
                raise self._add_origin(key, error) from None

    def _apply_robot_model(self, overrides: Mapping[str, object]) -> None:
        """Select the model for the robot's sensor. `overrides` may still replace its settings."""
        self._apply_overrides({k: raw for k, raw in overrides.items() if k.startswith("adapter.")})
        adapter = self._create_group("adapter", AdapterSettings)
        self._apply_overrides(select_robot_model(adapter, bool(overrides.get("anemometer.topic"))))

    def _add_origin(self, key: str, error: BadInput) -> BadInput:
        return BadInput(f"{self._origins[key]}: {error}") if key in self._origins else error

    def _select_components(self) -> dict[str, tuple[str, Any]]:
        """Return each selector's name and class, omitting a field or sensor set to "none"."""
        selected: dict[str, tuple[str, Any]] = {}
        # The estimator comes last, because "auto" depends on the other components.
        for selector in sorted(schema.SELECTORS, key=lambda selector: selector == "estimator"):
            name = str(self.get_value(selector))
            if name == "none" and selector.endswith((".field", ".sensor")):
                continue
            if (selector, name) == ("estimator", "auto"):
                planner, field, sensor = (
                    selected.get(key, ("none", None))[1]
                    for key in ("planner", "model.field", "model.sensor")
                )
                area = {key: self.get_value(key) for key in AREA_KEYS}
                name = select_estimator(planner, field, sensor, area)
            try:
                implementation = schema.SELECTORS[selector].find_class(name)
            except BadInput as error:
                raise self._add_origin(selector, error) from None
            selected[selector] = name, implementation
            self._group_classes[schema.get_group_name(selector, name)] = implementation.Settings
        return selected

    def _create_group(self, group: str, settings_class: Any) -> Any:
        keys = {name: schema.join_key(group, name) for name in get_setting_specs(settings_class)}
        values = {name: self.overrides[key] for name, key in keys.items() if key in self.overrides}
        if group in schema.SENSOR_GROUPS[1:]:
            first_sensor = asdict(self._create_group("adapter", settings_class))
            values = {k: v for k, v in first_sensor.items() if k not in _MOUNT_SETTINGS} | values
        try:
            return settings_class(**values)
        except BadInput as error:
            raise BadInput(f"{group}: {error}") from None

    def _validate_model(self) -> None:
        if self.model_field and self.model_sensor:
            return
        for kind, name, needs_model in (
            ("planner", self.planner.name, self.planner.implementation.needs_model),
            ("estimator", self.estimator.name, self.estimator.implementation.needs_model),
        ):
            if needs_model:
                raise BadInput(
                    f"the {kind} {name} needs a model, and this scenario has none: "
                    "set model.field and model.sensor, or use the planner mcmc"
                )


def _list_sensors(groups: Mapping[str, Any]) -> tuple[AdapterSettings, ...]:
    """Return the settings of each sensor, or raise BadInput for a gap in their numbers."""
    names = [group for group in schema.SENSOR_GROUPS if group in groups]
    for name, expected_name in zip(names, schema.SENSOR_GROUPS):
        if name != expected_name:
            raise BadInput(f"{name} requires {expected_name}: number the sensors consecutively")
    return tuple(groups[name] for name in names)


def _limit_speed(limits: UnicycleSettings, sensor: Component[Sensor]) -> UnicycleSettings:
    """Apply a slow sensor's speed limit once, for the planner, the driver and the simulator."""
    max_speed = sensor.implementation(sensor.settings).max_speed
    return replace(limits, speed=min(limits.speed, max_speed))
