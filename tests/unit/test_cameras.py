"""pyrealsense2 on a software device, OpenCV on files, and the video that is kept beside episodes."""

import time
from dataclasses import replace

import cv2
import numpy as np
import pyrealsense2 as rs
import pytest
from helpers import numbered_episode

from robot_rl.core.errors import DeviceError
from robot_rl.core.frames import cut_view, to_jpeg
from robot_rl.core.spec import CameraSpec
from robot_rl.data.episodes import EpisodeStore
from robot_rl.drivers.opencv import UvcCamera, VideoFile
from robot_rl.drivers.realsense import RealSense
from robot_rl.drivers.settings import SourceSettings

WIDTH, HEIGHT = 64, 48


def stripes(green=0):
    """Red on the left, blue on the right."""
    frame = np.zeros((HEIGHT, WIDTH, 3), np.uint8)
    frame[:, : WIDTH // 2, 0] = frame[:, WIDTH // 2 :, 2] = 200
    frame[..., 1] = green
    return frame


class SoftwareCamera:
    def __init__(self, sensor_name="RGB Camera"):
        self.context, self._kept, self.count = rs.context({"dds": False}), [], 0
        # The context holds a software device only weakly.
        self.context.set_devices_changed_callback(lambda event: self._kept.append(event.get_new_devices()))
        self.device = rs.software_device()
        self.device.register_info(rs.camera_info.serial_number, "012345")
        self.sensor = self.device.add_sensor(sensor_name)
        lens, stream = rs.intrinsics(), rs.video_stream()
        lens.width, lens.height, lens.fx, lens.fy, lens.ppx, lens.ppy = WIDTH, HEIGHT, 32, 32, 31.5, 23.5
        stream.type, stream.width, stream.height, stream.fps = rs.stream.color, WIDTH, HEIGHT, 30
        stream.fmt, stream.bpp, stream.uid, stream.intrinsics = rs.format.rgb8, 3, 1, lens
        self.profile = self.sensor.add_video_stream(stream)
        for option, low, high in ((rs.option.exposure, 1, 10000), (rs.option.white_balance, 2800, 6500)):
            limits = rs.option_range()
            limits.min, limits.max, limits.step, limits.default = low, high, 1, low
            self.sensor.add_option(option, limits, True)
        self.device.add_to(self.context)

    def open(self, **settings):
        return RealSense(
            SourceSettings(kind="realsense", **{"width": WIDTH, "height": HEIGHT, **settings}), self.context
        )

    def push(self, age=0.0, domain=rs.timestamp_domain.global_time):
        self.count += 1
        frame = rs.software_video_frame()
        frame.stride, frame.bpp, frame.frame_number, frame.domain = 3 * WIDTH, 3, self.count, domain
        frame.timestamp, frame.profile = 1000 * (time.time() - age), self.profile.as_video_stream_profile()
        frame.pixels = stripes(self.count)
        self.sensor.on_video_frame(frame)


def test_a_realsense_streams_while_its_frames_are_kept_and_gives_nothing_once_it_stops():
    software = SoftwareCamera()
    camera, frames = software.open(serial="012345"), []
    software.sensor.set_option(rs.option.frames_queue_size, 16)  # as on a real one
    for _ in range(40):
        software.push()
        frames.append(camera.read(2.0)[0])
    assert all(np.array_equal(frame, stripes(number)) for number, frame in enumerate(frames, 1))
    assert camera.read(0.05) is None
    assert camera.intrinsics == pytest.approx((0.5, 32 / 48, 0.5, 0.5))
    camera.close()


def test_only_a_realsense_that_stays_silent_is_reset(monkeypatch):
    software, resets = SoftwareCamera(), []
    monkeypatch.setattr(rs.device, "hardware_reset", lambda device: resets.append(device))
    monkeypatch.setattr("robot_rl.drivers.realsense._STUCK_SECONDS", 0.05)
    for revives in (True, False):
        camera = software.open()
        assert camera.read(0.05) is None
        if revives:
            software.push()
            assert camera.read(2.0)
        camera.close()
        assert len(resets) == (0 if revives else 1)


@pytest.mark.parametrize(("domain", "age"), [("global_time", 0.5), ("hardware_clock", 0.0)])
def test_a_realsense_stamp_is_used_only_if_it_is_on_the_hosts_clock(domain, age):
    software = SoftwareCamera()
    camera, before = software.open(), time.time()
    software.push(0.5, getattr(rs.timestamp_domain, domain))
    assert before - 1e-3 <= camera.read(2.0)[1] + age <= time.time()
    camera.close()


@pytest.mark.parametrize(("sensor", "value"), [("RGB Camera", 80), ("Stereo Module", 8000)])
def test_exposure_is_set_in_the_sensors_own_unit(sensor, value):
    software = SoftwareCamera(sensor)
    software.open(exposure_us=8000, white_balance=4600).close()
    assert [software.sensor.get_option(option) for option in (rs.option.exposure, rs.option.white_balance)] == [
        value,
        4600,
    ]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"serial": 999}, "No RealSense has the serial 999. Serials found: 012345"),
        ({"width": 640}, "cannot stream 640x48"),
        ({"white_balance": 1}, "refuses its exposure_us or white_balance"),
    ],
)
def test_what_a_realsense_cannot_do_is_named(settings, message):
    with pytest.raises(DeviceError, match=message):
        SoftwareCamera().open(**settings)


def test_a_video_file_plays_as_rgb_over_and_over(tmp_path):
    path = str(tmp_path / "a café.avi")
    writer = cv2.VideoWriter(path, cv2.VideoWriter.fourcc(*"MJPG"), 30, (WIDTH, HEIGHT))
    for green in (0, 100):
        writer.write(np.ascontiguousarray(stripes(green)[..., ::-1]))
    writer.release()
    video = VideoFile(SourceSettings(kind="video", path=path, fps=120))
    corners = [video.read(1.0)[0][0, 0] for _ in range(3)]
    assert np.abs(np.subtract(corners, [[200, 0, 0], [200, 100, 0], [200, 0, 0]])).max() < 8


@pytest.mark.parametrize(("driver", "kind"), [(VideoFile, "video"), (UvcCamera, "opencv")])
def test_a_missing_or_wrong_file_is_named(tmp_path, driver, kind):
    settings = SourceSettings(kind=kind, path=str(tmp_path / "video0"))
    with pytest.raises(DeviceError, match="video0 does not exist"):
        driver(settings)
    (tmp_path / "video0").write_text("no video")
    with pytest.raises(DeviceError, match=r"cannot open .*video0"):
        driver(settings)


def test_a_crop_shows_its_part_of_the_frame():
    view = cut_view(stripes(), CameraSpec(height=16, width=16, crop=(0.25, 0, 1, 0.5)))
    assert (view[:, :5] == [200, 0, 0]).all()
    assert (view[:, 6:] == [0, 0, 200]).all()


@pytest.fixture
def with_video(tmp_path):
    episode = numbered_episode(steps=3, purpose="demo")
    videos = {"wrist_1": [to_jpeg(stripes(50 * step)) for step in range(4)]}
    return EpisodeStore(tmp_path / "demos").add(replace(episode, videos=videos))


RECROP = ["data", "recrop", "path=demos", "out=new", "camera.size=16", "camera.names=[wrist_2,right]"]
RIGHT = ["camera.crops.right.source=wrist_1", "camera.crops.right.box=[0.7,0,1,1]"]


def test_recrop_cuts_each_step_from_its_own_frame_and_keeps_the_rest(cli, with_video, tmp_path):
    assert cli(*RECROP, *RIGHT)["steps"] == 3
    (stored,) = EpisodeStore(tmp_path / "new").episodes()
    old, new = with_video.load_with_videos(True), stored.load_with_videos(True)
    assert np.abs(new.observations["right"][:, 8, 8] - [[0, 50 * step, 200] for step in range(4)]).max() < 4
    assert np.array_equal(new.observations["wrist_2"], old.observations["wrist_2"])
    assert np.array_equal(new.actions, old.actions)
    assert (new.videos, new.info.spec.cameras["right"].crop) == (old.videos, (0.7, 0, 1, 1))
    assert "not empty" in cli(*RECROP, *RIGHT, fails=True)["error"]


def test_a_kept_video_opens_in_an_ordinary_player(with_video):
    capture = cv2.VideoCapture(str(with_video.path.with_suffix(".wrist_1.mjpeg")))
    assert [capture.read()[0] for _ in range(5)] == [True] * 4 + [False]


def test_recrop_names_a_missing_camera_or_a_damaged_video_and_writes_nothing(cli, with_video, tmp_path):
    assert "no uncropped video of the camera 'right'" in cli(*RECROP, fails=True)["error"]
    video = with_video.path.with_suffix(".wrist_1.mjpeg")
    video.write_bytes(video.read_bytes()[:-1])
    assert f"{video}: it is damaged" in cli(*RECROP, *RIGHT, fails=True)["error"]
    assert [path.name for path in tmp_path.iterdir()] == ["demos"]


def test_a_command_refuses_an_unknown_serial_before_it_starts_any_node(cli):
    error = cli("cell", "task=reach", "camera=realsense", "camera.sources.wrist_1.serial=999", fails=True)["error"]
    assert "RealSense" in error
    assert "process ids" not in cli.log
