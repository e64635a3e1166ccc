"""The topics between the nodes, each group in the order of publishing. Those of the result are in `io.messages`."""

IMAGE, TABLE = "sensor_msgs/msg/Image", "sensor_msgs/msg/PointCloud2"

FRAME = {"frame/camera_info": "sensor_msgs/msg/CameraInfo", "frame/color": IMAGE, "frame/depth": IMAGE}
SUPPORT = {"support/height": IMAGE, "support/standing": IMAGE, "support/walls": TABLE, "support": TABLE}
FIXATIONS = {"fixations": TABLE}
ATTENTION = SUPPORT | FIXATIONS
SEGMENTER = {"superpixels": IMAGE, "superpixels/nodes": TABLE, "superpixels/edges": TABLE, "candidates": TABLE}
SALIENCY = {"saliency": IMAGE}
