from types import SimpleNamespace

from fake_node import FakeNode

import sourceseek_ros.msg as msg
from sourceseek_ros.ros.outputs.speed_limit import SpeedLimitPublisher


def test_only_changes_below_the_robot_speed_are_published_until_the_end():
    node = FakeNode({"unicycle.speed": 0.4})
    SpeedLimitPublisher(node, SimpleNamespace)
    for max_speed in 0.0, 0.5, 0.3, 0.3, 0.25:
        node.deliver_message("posterior", msg.Belief(max_speed=max_speed))
    node.deliver_message("posterior", msg.Belief(max_speed=0.25, finished=True))
    assert [message.speed_limit for message in node.published["speed_limit"]] == [0.3, 0.25, 0.0]
