"""The base class of all nodes, and the function that runs one as a process."""

import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from functools import cached_property

import rclpy
from rclpy.clock import Clock, ClockType
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions

from sourceseek_ros.bringup.simulation import EXIT_ON_STDIN_EOF_VARIABLE
from sourceseek_ros.errors import BadInput, PlannerError
from sourceseek_ros.ros.conversions.geometry import NS_PER_SECOND, seconds_to_ns
from sourceseek_ros.ros.parameters import load_config_from_parameters
from sourceseek_ros.scenario.scenario import Scenario

_MAX_SIGNAL_LATENCY = 0.1  # s; Python runs a signal handler only when the executor wakes up


class SearchNode(Node):
    """A node whose ROS parameters are a scenario's settings."""

    def __init__(self, name: str) -> None:
        super().__init__(name, automatically_declare_parameters_from_overrides=True)
        self.config = load_config_from_parameters(self)
        self.general = self.config.general
        self.robot_index: int = self.get_parameter_or("robot_index").value or 0
        self.period_ns = seconds_to_ns(self.general.period)
        self._uses_sim_time = self.get_parameter("use_sim_time").value
        self._stop_callbacks: list[Callable[[], None]] = []

    @cached_property
    def scenario(self) -> Scenario:
        return Scenario(self.config)

    def create_wall_timer(self, period: float, callback: Callable[[], object]) -> None:
        """Call `callback` every `period` seconds of real time, even while `/clock` is paused."""
        self.create_timer(period, callback, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def create_robot_timer(self, period: float, callback: Callable[[], object]) -> None:
        """Call `callback` every `period` seconds on the clock of `get_robot_time`."""
        (self.create_timer if self._uses_sim_time else self.create_wall_timer)(period, callback)

    def get_ros_time(self) -> float:
        """Return ROS time in seconds, for comparison with message stamps."""
        return self.get_clock().now().nanoseconds / NS_PER_SECOND

    def get_robot_time(self) -> float:
        """Return seconds for timeouts: simulated time with `use_sim_time`, else monotonic time."""
        return self.get_ros_time() if self._uses_sim_time else time.monotonic()

    def add_stop_callback(self, callback: Callable[[], None]) -> None:
        """Register `callback` to run at shutdown, while the node can still publish."""
        self._stop_callbacks.append(callback)

    def run_stop_callbacks(self) -> None:
        for callback in self._stop_callbacks:
            callback()

    def spin_until(self, condition: Callable[[], bool], timeout: float) -> None:
        """Process messages from a stop callback, until `condition` or for `timeout` seconds."""
        deadline = time.monotonic() + timeout
        while self.executor and not condition() and time.monotonic() < deadline:
            self.executor.spin_once(timeout_sec=0.02)


def run_node(create_node: Callable[[], SearchNode]) -> int:
    """Create a node and spin it until SIGINT or SIGTERM. Return the exit status."""
    # rclpy's handlers would shut the context down before the node could publish a stop command.
    stop_event = threading.Event()
    for signal_number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(signal_number, lambda *_: stop_event.set())
    if os.environ.get(EXIT_ON_STDIN_EOF_VARIABLE):
        threading.Thread(target=_stop_at_stdin_eof, args=[stop_event], daemon=True).start()
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    try:
        _spin_node(create_node(), stop_event)
    except (BadInput, PlannerError) as error:
        print(f"sourceseek: {error}", file=sys.stderr)
        return 2
    finally:
        # Ctrl-C arrives twice, from the terminal and from launch, and Python removes its
        # handlers at exit.
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        rclpy.shutdown()
    return 0


def _spin_node(node: SearchNode, stop_event: threading.Event) -> None:
    executor = SingleThreadedExecutor()
    executor.add_node(node)
    node.create_wall_timer(_MAX_SIGNAL_LATENCY, lambda: None)
    try:
        while not stop_event.is_set():
            executor.spin_once()
    finally:
        node.run_stop_callbacks()
        # Left to the garbage collector, rclpy's executor may destroy a guard condition twice.
        executor.shutdown(timeout_sec=0)
        node.destroy_node()


def _stop_at_stdin_eof(stop_event: threading.Event) -> None:
    """Set `stop_event` when the parent process closes the pipe, as it does even on SIGKILL."""
    while os.read(sys.stdin.fileno(), 1024):
        pass
    stop_event.set()
