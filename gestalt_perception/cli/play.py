"""`gestalt play`: a recording or the simulator as a ROS 2 camera."""

import argparse
from pathlib import Path

from gestalt_perception.cli.options import add_topic_options, positive
from gestalt_perception.ros import require_ros
from gestalt_perception.ros.replay import recordings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the options."""
    add = parser.add_argument
    add("input", type=Path, nargs="?", metavar="INPUT", help="a bag or frame folders; without it, the simulator")
    add(
        "--rate", type=positive(float), metavar="HZ", help=f"frames a second (a bag's own, or else {recordings.RATE:g})"
    )
    add("--loop", action="store_true", help="start again at the end; the simulator always does")
    add("--clock", action="store_true", help="keep the recorded stamps and publish /clock, for use_sim_time")
    add("--size", type=positive(int), nargs=2, default=(640, 480), metavar=("W", "H"), help="of the simulator's frames")
    add("--wait-for", nargs="+", default=[], metavar="TOPIC", help="start only once these topics are published")
    add_topic_options(parser)
    parser.epilog = (
        "It publishes on the nodes' default topics, and a bag's TF too. Without --loop it first waits for a subscriber."
    )


def run(args: argparse.Namespace) -> None:
    """Play until the end, or until Ctrl-C."""
    require_ros()
    from gestalt_perception.ros.process import Process
    from gestalt_perception.ros.replay.player import Player

    with Process(args.ros_args) as process:
        topics = args.color_topic, args.depth_topic, args.info_topic
        source = (
            recordings.recorded(args.input, topics, args.registered)
            if args.input
            else recordings.simulated(tuple(args.size))
        )
        player, loop = Player(args.clock, process.sleep), args.loop or not args.input
        player.wait_for(args.wait_for, subscribers=not loop)
        player.play(source, args.rate, loop)
