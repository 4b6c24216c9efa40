"""Writes scripted demos in the layouts of other tools, without any of our own code for import or export."""

import io
import json
import pickle
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial

import av
import h5py
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from PIL import Image
from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer
from rosbags.typesys import Stores, get_typestore
from scipy.spatial.transform import Rotation

CAMERAS = ("wrist_1", "wrist_2")
SCALE = np.repeat([0.01, 0.06], 3)
TYPES = get_typestore(Stores.ROS2_JAZZY)


@dataclass
class Demo:
    """A tool that wanders. Twists, wrenches and actions are in its own axes. Frame t is as bright as `shades[t]`."""

    number: int
    steps: int = 6
    size: int = 16

    def __post_init__(self):
        rng, count = np.random.default_rng(self.number), self.steps + 1
        self.positions = np.array([0.5, 0.1, 0.2]) + rng.normal(0, 0.003, (count, 3)).cumsum(0)
        self.turns = Rotation.from_rotvec(np.array([2.8, 0.3, 0.1]) + rng.normal(0, 0.05, (count, 3)).cumsum(0))
        self.twists, self.wrenches = rng.normal(0, 0.05, (count, 6)), rng.normal(0, 2, (count, 6))
        self.actions = rng.uniform(-1, 1, (self.steps, 6)).astype(np.float32)
        self.shades = (20 + 40 * self.number + 12 * np.arange(count)) % 200
        self.rewards = np.append(np.zeros(self.steps - 1), 1).astype(np.float32)
        self.relative = self.turns[0].inv() * self.turns
        self.offsets = self.turns[0].inv().apply(self.positions - self.positions[0])
        self.state = np.hstack([self.offsets, self.relative.as_rotvec(), self.twists, self.wrenches]).astype(np.float32)

    def frame(self, step, camera):
        """Red is the shade, and blue tells the cameras apart."""
        return np.full((self.size, self.size, 3), (self.shades[step], 100, 50 + 150 * CAMERAS.index(camera)), np.uint8)

    def in_base(self, step, pair):
        return self.turns[step].apply(np.reshape(pair, (2, 3))).ravel()

    def pose(self, step):
        return np.concatenate([self.positions[step], self.turns[step].as_quat()])


def serl_steps(demo, infos=True, adjoint=True):
    def stored(step, pair):
        turn = demo.turns[step].as_matrix()
        skew = np.cross(np.eye(3), demo.positions[step]) * adjoint
        return np.linalg.solve(np.block([[turn, 0 * turn], [skew @ turn, turn]]), demo.in_base(step, pair))

    def observation(step):
        force, torque = -demo.wrenches[step].reshape(2, 3)
        euler, twist = demo.relative[step].as_euler("xyz"), stored(step, demo.twists[step])
        state = np.concatenate([[0.9], force, demo.offsets[step], euler, torque, twist])
        return {"state": state[None].astype(np.float32), **{name: demo.frame(step, name)[None] for name in CAMERAS}}

    for step in range(demo.steps):
        done, action = step == demo.steps - 1, stored(step, demo.actions[step])
        absolute = {"tcp_pose": demo.pose(step + 1), "tcp_vel": demo.in_base(step + 1, demo.twists[step + 1])}
        told = {
            "succeed": np.bool_(done),
            "original_state_obs": absolute,
            **({"intervene_action": action} if step else {}),
        }
        yield {
            "observations": observation(step),
            "next_observations": observation(step + 1),
            "actions": action,
            "rewards": int(done),
            "masks": 1.0 - done,
            "dones": done,
            **({"infos": told} if infos else {}),
        }


def write_serl(folder, demos, protocol=4, **options):
    folder.mkdir()
    with (folder / "demos.pkl").open("wb") as file:
        pickle.dump([step for demo in demos for step in serl_steps(demo, **options)], file, protocol)


def packed(frame, kind="PNG"):
    buffer = io.BytesIO()
    Image.fromarray(frame).save(buffer, kind)
    return buffer.getvalue()


def _lists(values):
    return pa.FixedSizeListArray.from_arrays(np.ravel(values), np.size(values[0]))


def _write_video(path, demos, camera):
    with av.open(path, "w") as file:
        stream = file.add_stream("libx264", 10, {"preset": "veryfast", "g": "4"})
        stream.height = stream.width = demos[0].size
        for demo in demos:
            for step in range(demo.steps):
                file.mux(stream.encode(av.VideoFrame.from_ndarray(demo.frame(step, camera))))
        file.mux(stream.encode())


def write_lerobot(folder, demos, version=3, dtype="video", rewards=True):
    def place(template, **values):
        path = folder / template.format(**values, chunk_index=0, file_index=0, episode_chunk=0)
        path.parent.mkdir(parents=True, exist_ok=True)
        return path

    keys, size = {f"observation.images.{name}": name for name in CAMERAS}, demos[0].size
    tables, entries, start = [], [], 0
    for index, demo in enumerate(demos):
        steps = np.arange(demo.steps)
        columns = {"observation.state": _lists(demo.state[:-1]), "action": _lists(demo.actions)}
        columns |= {"timestamp": (steps / 10).astype(np.float32), "episode_index": np.full(demo.steps, index)}
        columns |= {"next.reward": demo.rewards} if rewards else {}
        entries.append({"episode_index": index, "length": demo.steps, "tasks": ["Insert the peg"]})
        for key, name in keys.items():
            if dtype == "image":
                columns[key] = [{"bytes": packed(demo.frame(step, name)), "path": "frame.png"} for step in steps]
            entries[-1][f"videos/{key}/from_timestamp"] = start / 10
        for prefix in ("data", *(f"videos/{key}" for key in keys)):
            entries[-1] |= {f"{prefix}/chunk_index": 0, f"{prefix}/file_index": 0}
        tables.append(pa.table(columns))
        start += demo.steps
    if version == 2:
        data = "data/chunk-{episode_chunk:03d}/episode_{episode_index:06d}.parquet"
        video = "videos/chunk-{episode_chunk:03d}/{video_key}/episode_{episode_index:06d}.mp4"
        place("meta/episodes.jsonl").write_text("".join(json.dumps(entry) + "\n" for entry in entries))
    else:
        data = "data/chunk-{chunk_index:03d}/file-{file_index:03d}.parquet"
        video = "videos/{video_key}/chunk-{chunk_index:03d}/file-{file_index:03d}.mp4"
        pq.write_table(pa.Table.from_pylist(entries), place("meta/episodes/chunk-000/file-000.parquet"))
    for index, part in enumerate(
        [slice(each, each + 1) for each in range(len(demos))] if version == 2 else [slice(None)]
    ):
        pq.write_table(pa.concat_tables(tables[part]), place(data, episode_index=index), row_group_size=100)
        for key in keys if dtype == "video" else ():
            _write_video(place(video, episode_index=index, video_key=key), demos[part], keys[key])
    shapes = {"observation.state": [18], "action": [6], **({"next.reward": [1]} if rewards else {})}
    features = {key: {"dtype": "float32", "shape": shape} for key, shape in shapes.items()}
    features |= {key: {"dtype": dtype, "shape": [size, size, 3]} for key in keys}
    info = {"codebase_version": f"v{version}.0", "fps": 10, "total_episodes": len(demos), "features": features}
    place("meta/info.json").write_text(json.dumps({**info, "data_path": data, "video_path": video}))


def write_table(folder, *episodes, fps=10):
    """A LeRobot v2 dataset of any columns. An episode maps each name to its rows: numbers, text or frames."""
    (folder / "data" / "chunk-000").mkdir(parents=True)
    (folder / "meta").mkdir()
    features, entries = {}, []
    for index, episode in enumerate(episodes):
        count = len(next(iter(episode.values())))
        columns = {"timestamp": np.arange(count) / fps, "episode_index": np.full(count, index)}
        for name, values in episode.items():
            values = np.asarray(values)
            features[name] = {"dtype": str(values.dtype), "shape": values.shape[1:] or [1]}
            if values.ndim == 4:
                features[name]["dtype"] = "image"
                columns[name] = [{"bytes": packed(frame), "path": "frame.png"} for frame in values]
            else:
                columns[name] = values if values.ndim == 1 else _lists(values)
        pq.write_table(pa.table(columns), folder / "data" / "chunk-000" / f"episode_{index:06d}.parquet")
        entries.append({"episode_index": index, "length": count, "tasks": ["Pick up the cube"]})
    (folder / "meta" / "episodes.jsonl").write_text("".join(json.dumps(entry) + "\n" for entry in entries))
    info = {"codebase_version": "v2.1", "fps": fps, "total_episodes": len(episodes), "features": features}
    info["data_path"] = "data/chunk-{episode_chunk:03d}/episode_{episode_index:06d}.parquet"
    (folder / "meta" / "info.json").write_text(json.dumps(info))


def box(*shape, dtype="float32"):
    return {"type": "Box", "dtype": dtype, "shape": shape}


def write_minari(folder, demos, storage="hdf5", jpeg=False):
    size, data = demos[0].size, folder / "data"
    data.mkdir(parents=True)
    space = {
        "type": "Dict",
        "subspaces": {"state": box(18), **dict.fromkeys(CAMERAS, box(size, size, 3, dtype="uint8"))},
    }
    spaces = {"observation_space": json.dumps(space), "action_space": json.dumps(box(6))}
    (data / "metadata.json").write_text(json.dumps({"data_format": storage, "total_episodes": len(demos), **spaces}))
    with ExitStack() as stack:
        file = storage == "hdf5" and stack.enter_context(h5py.File(data / "main_data.hdf5", "w", track_order=True))
        for index, demo in enumerate(demos):
            frames = {name: [demo.frame(step, name) for step in range(demo.steps + 1)] for name in CAMERAS}
            ends = demo.rewards > 0
            steps = {
                "actions": demo.actions,
                "rewards": demo.rewards,
                "terminations": ends,
                "truncations": ends & False,
            }
            success = np.append(False, ends)
            if file:
                group = file.create_group(f"episode_{index}")
                for name, values in {**steps, "observations/state": demo.state, "infos/success": success}.items():
                    group.create_dataset(name, data=values, chunks=True)
                for name, values in frames.items():
                    if jpeg:
                        cells = group.create_dataset(f"observations/{name}", len(values), h5py.vlen_dtype(np.uint8))
                        for step, frame in enumerate(values):
                            cells[step] = np.frombuffer(packed(frame, "JPEG"), np.uint8)
                    else:
                        group.create_dataset(f"observations/{name}", data=values, chunks=True)
                continue
            cells = [
                pa.array([packed(each, "JPEG") for each in one]) if jpeg else _lists(one) for one in frames.values()
            ]
            columns = {name: np.concatenate([values, values[:1]]) for name, values in steps.items()}
            columns["actions"] = _lists(columns["actions"])
            columns["observations"] = pa.StructArray.from_arrays([_lists(demo.state), *cells], ["state", *CAMERAS])
            table = pa.table({**columns, "infos": pa.StructArray.from_arrays([pa.array(success)], ["success"])})
            (data / str(index)).mkdir()
            (data / str(index) / "metadata.json").write_text(json.dumps({"seed": index}))
            if storage == "parquet":
                pq.write_table(table, data / str(index) / "part-0.parquet")
            else:
                with pa.ipc.new_file(data / str(index) / "part-0.arrow", table.schema) as writer:
                    writer.write(table)


def message(kind, *fields):
    package, name = kind.split("/")
    return TYPES.types[f"{package}/msg/{name}"](*fields)


def header(frame="base"):
    return message("std_msgs/Header", message("builtin_interfaces/Time", 0, 0), frame)


def pose_message(values, frame="base"):
    parts = message("geometry_msgs/Point", *values[:3]), message("geometry_msgs/Quaternion", *values[3:])
    return message("geometry_msgs/PoseStamped", header(frame), message("geometry_msgs/Pose", *parts))


def pair_message(name, values):
    halves = (message("geometry_msgs/Vector3", *half) for half in np.reshape(values, (2, 3)))
    return message(f"geometry_msgs/{name}Stamped", header(), message(f"geometry_msgs/{name}", *halves))


def target_of(demo, step):
    move, turn = demo.in_base(step, demo.actions[step] * SCALE).reshape(2, 3)
    return np.concatenate([demo.positions[step] + move, (Rotation.from_rotvec(turn) * demo.turns[step]).as_quat()])


def cell_messages(demos):
    """What a cell in the namespace `cell` publishes, as (seconds, topic, message)."""
    time = 100.0
    for demo in demos:
        for step in range(demo.steps + 1):
            yield time, "/cell/current_pose", pose_message(demo.pose(step))
            yield time, "/cell/current_twist", pair_message("Twist", demo.twists[step])
            yield time, "/cell/wrench", pair_message("Wrench", demo.wrenches[step])
            yield time, "/cell/success", message("std_msgs/Bool", step == demo.steps)
            for name in CAMERAS:
                size, pixels = demo.size, demo.frame(step, name)[..., ::-1].ravel()
                image = message("sensor_msgs/Image", header(), size, size, "bgr8", 0, 3 * size, pixels)
                yield time, f"/cell/camera/{name}/image_raw", image
            if step < demo.steps:
                yield time + 0.02, "/cell/command/pose", pose_message(target_of(demo, step))
            time += 0.1
        time += 2


def write_messages(folder, messages, storage="mcap", compression="none"):
    writer = Writer(folder, version=9, storage_plugin=StoragePlugin[storage.upper()])
    writer.set_compression(CompressionMode[compression.upper()], CompressionFormat.ZSTD)
    with writer:
        connections = {}
        for time, topic, content in messages:
            if topic not in connections:
                connections[topic] = writer.add_connection(topic, content.__msgtype__, typestore=TYPES)
            writer.write(connections[topic], round(time * 1e9), TYPES.serialize_cdr(content, content.__msgtype__))


def write_bag(folder, demos, storage):
    write_messages(folder, cell_messages(demos), storage)


WRITERS = {
    "serl": write_serl,
    "lerobot_v2": partial(write_lerobot, version=2),
    "lerobot_v3": write_lerobot,
    "lerobot_v3_images": partial(write_lerobot, dtype="image"),
    "mcap": partial(write_bag, storage="mcap"),
    "sqlite": partial(write_bag, storage="sqlite3"),
    "minari_hdf5": write_minari,
    "minari_hdf5_jpeg": partial(write_minari, jpeg=True),
    "minari_arrow": partial(write_minari, storage="arrow"),
    "minari_parquet": partial(write_minari, storage="parquet", jpeg=True),
}
