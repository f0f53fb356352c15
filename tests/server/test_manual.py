"""The clients in docs/server.md, which need a server to run."""

import json
import re
import sys
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import Mock, patch

from tests.server.serving import Echo, serving

PAGE = (Path(__file__).parents[2] / "docs" / "server.md").read_text("utf-8")
CLIENT, ROS_NODE = re.findall(r"^```python\n(.*?)^```", PAGE, re.DOTALL | re.MULTILINE)


def run_against(served, code):
    with patch.dict("os.environ", no_proxy="127.0.0.1"):
        exec(code.replace(":8765", f":{served.port}"), {})


def test_the_client_prints_the_steps(lamp_model, capfd):
    with serving(lamp_model) as served, patch("time.sleep"):
        run_against(served, CLIENT)
    assert "start sticker" in capfd.readouterr().out


def test_the_ros_node_publishes_states_on_the_messages_clock():
    class Node:
        create_publisher = create_subscription = get_logger = Mock()

        def __init__(self, name):
            pass

    def spin(node):
        for tenth in (0, 3):
            header = SimpleNamespace(stamp=SimpleNamespace(sec=70, nanosec=tenth * 10**8))
            node.feed(SimpleNamespace(header=header, name=["number"], position=[2.0]))
        node.link.close()

    ros = Mock(Node=Node, String=SimpleNamespace, spin=spin)
    modules = dict.fromkeys(
        ["rclpy", "rclpy.node", "rclpy.qos", "sensor_msgs.msg", "std_msgs.msg"], ros
    )
    with serving(Echo()) as served, patch.dict(sys.modules, modules):
        run_against(served, ROS_NODE)
    state = json.loads(Node.create_publisher().publish.call_args.args[0].data)
    assert (state["action"], state["frame"], state["time"]) == ("b", 3, 70.3)
