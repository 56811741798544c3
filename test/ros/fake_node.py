"""A SearchNode substitute with a manual clock and synchronous delivery, for unit tests."""

from collections import defaultdict
from types import SimpleNamespace

from sourceseek_ros.bringup.robot import load_robot_config


class FakeNode:
    """Has the settings of a robot whose map comes from a topic."""

    def __init__(self, overrides=None, time=0.0):
        self.config = load_robot_config("turtlebot3", overrides or {})
        self.general = self.config.general
        self.time = time
        self.published = defaultdict(list)  # messages by topic
        self.log_lines = []
        self._subscriptions, self._timers = {}, []

    def deliver_message(self, topic, message):
        self._subscriptions[self.resolve_topic_name(topic)](message)

    def run_timers(self, time=None):
        if time is not None:
            self.time = time
        for callback in self._timers:
            callback()

    def create_subscription(self, message_type, topic, callback, qos):
        self._subscriptions[self.resolve_topic_name(topic)] = callback

    def create_publisher(self, message_type, topic, qos):
        return SimpleNamespace(publish=self.published[topic].append)

    def create_robot_timer(self, period, callback):
        self._timers.append(callback)

    create_wall_timer = create_robot_timer

    def add_stop_callback(self, callback):
        pass

    def get_logger(self):
        return SimpleNamespace(info=self._log_text, warning=self._log_text)

    def _log_text(self, text, throttle_duration_sec=None):
        self.log_lines.append(text)

    def get_publishers_info_by_topic(self, topic):
        return [SimpleNamespace(topic_type="sensor_msgs/msg/LaserScan")]

    def resolve_topic_name(self, topic):
        return "/" + topic.lstrip("/")

    def get_robot_time(self):
        return self.time

    get_ros_time = get_robot_time
