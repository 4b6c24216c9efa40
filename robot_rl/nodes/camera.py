"""One camera's node: its views, and its uncropped frames for the video."""

import math
import threading
import time
from typing import Any

from sensor_msgs.msg import CameraInfo, CompressedImage, Image

from robot_rl.core import signals
from robot_rl.core.errors import DeviceError
from robot_rl.core.frames import cut_view, to_jpeg
from robot_rl.drivers.base import CameraDriver
from robot_rl.drivers.plugins import open_plugin
from robot_rl.drivers.replug import Replugged
from robot_rl.nodes.common import messages
from robot_rl.nodes.common.base import RELIABLE, JobNode, PolledNode, SystemClock, node_name, run_node
from robot_rl.nodes.devices.topic_camera import TopicCamera
from robot_rl.processes.job import Job
from robot_rl.settings.cell_tasks import CellViews, camera_sources

_READ_SECONDS, _SILENT_SECONDS, _JOIN_SECONDS = 0.1, 2.0, 1.0


class CameraNode(JobNode):
    """Reads in a thread of its own, since a driver may block for seconds on a camera that is unplugged."""

    def __init__(self, job: Job, context: Any) -> None:
        self._source = source = node_name().removeprefix("camera_")
        self._camera = Replugged(f"The camera {source}", lambda: _open(source, job, context), SystemClock())
        super().__init__(f"camera_{source}", job, context)
        cell = CellViews(job.cell_tasks)
        self._views = {name: view for name, view in cell.views.items() if cell.source_of(name) == source}
        self._images = {
            name: self.create_publisher(Image, f"camera/{name}/image_raw", RELIABLE) for name in self._views
        }
        self._infos = {
            name: self.create_publisher(CameraInfo, f"camera/{name}/camera_info", RELIABLE) for name in self._views
        }
        self._full = self.create_publisher(CompressedImage, f"camera/{source}/full/compressed", RELIABLE)
        self._frame_at = math.inf
        self._failure: Exception | None = None

    def problem(self) -> str:
        return self._camera.problem

    def run(self) -> dict[str, Any]:
        reader = threading.Thread(target=self._read_frames, daemon=True)
        reader.start()
        while reader.is_alive() and not signals.stop_requested():
            self.spin(_READ_SECONDS)
        reader.join(_JOIN_SECONDS)
        if self._failure:
            raise self._failure
        return {}

    def _read_frames(self) -> None:
        try:
            while not signals.stop_requested():
                self._camera.use(self._publish_next)
                if self._camera.device is None:
                    self._frame_at = math.inf
                    time.sleep(_READ_SECONDS)
        except Exception as error:
            self._failure = error
        finally:
            self._camera.close()

    def _publish_next(self, camera: CameraDriver) -> bool:
        """Whether there was a frame."""
        self._frame_at = min(self._frame_at, self.clock.steady())
        if (taken := camera.read(_READ_SECONDS)) is None:
            if self.clock.steady() - self._frame_at > _SILENT_SECONDS:
                raise DeviceError(f"it gave no frame for {_SILENT_SECONDS:g} s")
            return False
        (frame, stamp), self._frame_at = taken, self.clock.steady()
        head = messages.header(stamp, f"{self._source}_optical")
        if self._full.get_subscription_count():
            self._full.publish(messages.jpeg_message(to_jpeg(frame), head))
        for name, view in self._views.items():
            self._images[name].publish(messages.image_message(cut_view(frame, view), head))
            if self._infos[name].get_subscription_count():
                self._infos[name].publish(messages.camera_info_message(view, camera.intrinsics, head))
        return True


def _open(source: str, job: Job, context: Any) -> CameraDriver:
    settings = camera_sources(job.cell_tasks)[source]
    if settings.kind == "realsense":
        from robot_rl.drivers.realsense import RealSense

        return RealSense(settings)
    if settings.kind in ("opencv", "video"):
        from robot_rl.drivers.opencv import UvcCamera, VideoFile

        return (UvcCamera if settings.kind == "opencv" else VideoFile)(settings)
    if settings.kind == "topic":
        return TopicCamera(settings, PolledNode(f"camera_{source}_relay", job, context))
    return open_plugin(settings, CameraDriver)


if __name__ == "__main__":
    run_node(CameraNode)
