"""Show the nodes' overlay in a web browser, where there is no RViz or no screen.

With the nodes running: python3 live_view.py [PORT], then open the address that it prints. Only this machine can reach
it; from another, forward the port with `ssh -L 8080:127.0.0.1:8080`.
"""

import sys
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import cv2
import numpy as np
import rclpy
from rclpy.executors import ExternalShutdownException
from rclpy.utilities import remove_ros_args
from sensor_msgs.msg import Image


class Stream(BaseHTTPRequestHandler):
    """Sends each new picture as a JPEG that replaces the last."""

    changed = threading.Condition()
    picture = b""

    @classmethod
    def show(cls, overlay: Image) -> None:
        rgb = np.frombuffer(overlay.data, np.uint8).reshape(overlay.height, overlay.width, 3)
        with cls.changed:
            cls.picture = cv2.imencode(".jpg", rgb[..., ::-1])[1].tobytes()
            cls.changed.notify_all()

    def do_GET(self) -> None:
        self.send_response(200)
        self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=picture")
        self.end_headers()
        part, sent = b"\r\n--picture\r\nContent-Type: image/jpeg\r\n\r\n", b""
        with suppress(ConnectionError):
            self.wfile.write(part)
            while True:
                with self.changed:
                    while self.picture is sent or not self.picture:
                        self.changed.wait()
                    sent = self.picture
                self.wfile.write(sent + part)  # a browser shows a picture once the next part has begun


def main() -> None:
    rclpy.init()
    node = rclpy.create_node("live_view")
    node.create_subscription(Image, "/gestalt/overlay", Stream.show, 1)
    port = int([*remove_ros_args(sys.argv)[1:], 8080][0])
    server = ThreadingHTTPServer(("127.0.0.1", port), Stream)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    print(f"http://127.0.0.1:{server.server_port}", flush=True)
    with suppress(KeyboardInterrupt, ExternalShutdownException):
        rclpy.spin(node)


if __name__ == "__main__":
    main()
