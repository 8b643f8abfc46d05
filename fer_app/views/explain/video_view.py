"""The video editor: upload, player, peaks, neutral frame, events and downloads."""

from functools import partial

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from fer_app.runtime.memory import analysis_slots
from fer_app.runtime.workspace import Workspace
from fer_app.ui import inputs, job_view, widgets
from fer_app.ui.inputs import Upload
from fer_app.ui.session import get_workspace
from fer_app.views.explain.file_list_view import create_toolbar, render_file_selector
from fer_app.views.explain.photos import Comparison
from fer_app.views.explain.player import render_player
from fer_app.views.explain.state import LAYERS_KEY, ExplainState, Subject
from fer_app.views.explain.videos import MAX_EVENT_NAME_LENGTH, Event, StoredVideo
from fer_core.analysis.analyzer import Analyzer
from fer_core.common.types import Progress
from fer_core.media import gallery
from fer_core.media.videos import Video
from fer_core.workflows.video_clip import MAX_DURATION_S, estimate_clip_bytes, import_video

_IMPORT_JOB_KEY = "explain video"
_ANALYSIS_JOB_KEY = "explain reanalysis"
_ANNOTATION_JOB_KEY = "explain annotation"
_UNDO_KEY = "explain marks"
_MAX_SHORT_JOB_VIDEO_S = 15
_MAX_SHORT_JOB_BYTES = 5_000_000
_MAX_PLOT_COUNT = 6
_MIN_PEAK_FRACTION = 0.05


def submit_video(state: ExplainState, analyzer: Analyzer, uploads: list[Upload]) -> None:
    """Queue the analysis of uploaded videos.

    Parameters
    ----------
    state : ExplainState
        Receives each video when it is ready.
    analyzer : Analyzer
        Supplies the model and the detector.
    uploads : list of Upload
        Each is released when its job ends.
    """
    for name, content in uploads:
        with analysis_slots:
            workspace, video = get_workspace(), Video(content, name)
        reserved_bytes = max(len(content), estimate_clip_bytes(video))
        is_short = (
            0 < video.duration_s <= _MAX_SHORT_JOB_VIDEO_S and len(content) <= _MAX_SHORT_JOB_BYTES
        )
        workspace.submit_job(
            _IMPORT_JOB_KEY,
            partial(_import_video, workspace, video, analyzer, reserved_bytes),
            title=name,
            on_result=state.videos.add_items,
            reserved_bytes=reserved_bytes,
            long_running=not is_short,
        )


def _submit_sample(state: ExplainState, analyzer: Analyzer) -> None:
    if not state.videos.items and not job_view.is_job_running(_IMPORT_JOB_KEY):
        submit_video(state, analyzer, [Upload("sample clip", gallery.CLIP_PATH.read_bytes())])


def _import_video(
    workspace: Workspace, video: Video, analyzer: Analyzer, reserved_bytes: int, progress: Progress
) -> list[StoredVideo]:
    def check_size(byte_count: int) -> None:
        if byte_count > reserved_bytes:
            workspace.require_capacity(byte_count - reserved_bytes)

    clip = import_video(video, analyzer, progress, check_size)
    check_size(clip.results.nbytes + len(clip.mp4))
    return [StoredVideo(clip, analyzer)]


def _is_long(video: StoredVideo) -> bool:
    return video.get_time(video.clip.frame_range[-1]) > _MAX_SHORT_JOB_VIDEO_S


def _update_analysis(video: StoredVideo, analyzer: Analyzer) -> bool:
    """Analyze again once for each change of settings. Return whether the results are current."""
    key, job_key = video.create_key(analyzer), f"{_ANALYSIS_JOB_KEY} {video.id}"
    if key == video.analysis.key:
        video.requested_key = None
        job_view.cancel_job(job_key)
        return True
    if key != video.requested_key:
        video.requested_key = key
        job_view.start_job(
            job_key,
            partial(video.compute_analysis, analyzer, get_workspace().require_capacity),
            title="Reading the video again",
            on_result=video.set_analysis,
            long_running=_is_long(video),
        )
    job_view.poll_jobs(job_key)
    if key != video.analysis.key and not job_view.is_job_running(job_key):
        st.info("These results are from before your last change of model or neutral frame.")
        st.button("Read the video again", on_click=setattr, args=(video, "requested_key", None))
    return key == video.analysis.key


def _render_peaks(video: StoredVideo, face_id: int) -> None:
    for title, plot in video.plots.items():
        if title not in video.plot_titles:
            continue
        columns = {series.label: series.column for series in plot.series}
        peaks = video.clip.results.find_peaks(face_id, columns, video.frame_range)
        with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
            st.caption(f"Peaks of {title.lower()}:", width="content")
            for rank, (name, peak) in enumerate(peaks.items()):
                if plot.unit != "%" or peak.value >= _MIN_PEAK_FRACTION or rank == 0:
                    value = f"{peak.value:.0%}" if plot.unit == "%" else f"{peak.value:.3g}"
                    label = widgets.escape_markdown(f"{name} {value}".strip())
                    key = f"peak {title} {name}"
                    st.button(label, key, on_click=video.seek_frame, args=(peak.frame_index,))


def _remove_neutral_frame(video: StoredVideo, face_id: int) -> None:
    frames = video.neutral_frames
    if frame := frames.pop(face_id, None):
        message = f"Removed the neutral frame at {video.get_time(frame.frame_index):.2f} s."
        get_workspace().offer_undo(_UNDO_KEY, message, partial(frames.setdefault, face_id, frame))


def _render_neutral_frame(video: StoredVideo, face_id: int) -> None:
    if frame := video.neutral_frames.get(face_id):
        with st.container(horizontal=True, vertical_alignment="center"):
            time_s = video.get_time(frame.frame_index)
            st.markdown(f"Face {face_id} is read against its **neutral frame at {time_s:.2f} s**.")
            st.button(
                "Show the neutral frame", on_click=video.seek_frame, args=(frame.frame_index,)
            )
            st.button(
                "Remove the neutral frame", on_click=_remove_neutral_frame, args=(video, face_id)
            )


def _remove_event(video: StoredVideo, event: Event) -> None:
    if event in video.events:
        video.events.remove(event)
        message = f"Removed the event {event.name} at {video.get_time(event.frame_index):.2f} s."
        get_workspace().offer_undo(_UNDO_KEY, message, partial(video.add_event, event))


def _render_events(video: StoredVideo) -> None:
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        st.caption("Events:", width="content")
        for event in video.events:
            key = f"event {id(event)}"
            label = f"{event.name} at {video.get_time(event.frame_index):.2f} s"
            with st.popover(widgets.escape_markdown(label), key=key):
                inputs.bind_widget(
                    event,
                    "name",
                    st.text_input,
                    "Name",
                    key=f"{key} name",
                    max_chars=MAX_EVENT_NAME_LENGTH,
                )
                st.button(
                    "Show it", f"{key} show", on_click=video.seek_frame, args=(event.frame_index,)
                )
                st.button("Remove it", f"{key} remove", on_click=_remove_event, args=(video, event))


def _render_downloads(video: StoredVideo, layers: list[str]) -> None:
    clip, frame_range, stem = video.clip, video.frame_range, f"{video.name} mien"
    scope = "All frames"
    if frame_range != clip.frame_range:
        scope = f"{video.get_time(frame_range[0]):.2f} to {video.get_time(frame_range[-1]):.2f} s"
        stem = f"{video.name} {scope}"
    key, workspace = video.create_annotation_key(layers), get_workspace()
    job_key = f"{_ANNOTATION_JOB_KEY} {video.id} {hash(key)}"
    for job in workspace.get_jobs():
        if job.key.startswith(f"{_ANNOTATION_JOB_KEY} {video.id}") and job.key != job_key:
            workspace.remove_job(job)
    job_view.poll_jobs(job_key)
    if video.annotated and video.annotated[0] != key:
        video.annotated = None

    def start_annotation() -> None:
        job_view.start_job(
            job_key,
            partial(clip.annotate_frames, list(layers), frame_range),
            title="Drawing the video",
            on_result=lambda mp4: setattr(video, "annotated", (key, mp4)),
            reserved_bytes=len(clip.mp4) * len(frame_range) // len(clip.frame_range),
            long_running=_is_long(video),
        )

    with st.container(horizontal=True):
        export = partial(clip.results.export_csv, frame_range)
        widgets.render_download_button(f"{scope} (CSV)", export, stem, ".csv")
        if video.events:
            name = f"{video.name} events"
            widgets.render_download_button("Events (CSV)", video.export_events, name, ".csv")
        if annotated := video.annotated:
            label = "Annotated video (MP4)"
            widgets.render_download_button(label, lambda: annotated[1], stem, ".mp4")
        else:
            is_running = job_view.is_job_running(job_key)
            st.button("Make an annotated video", on_click=start_annotation, disabled=is_running)


def _render_selectors(video: StoredVideo) -> None:
    timelines = video.clip.results.timelines

    def describe_face(face_id: int) -> str:
        first_s, last_s = map(video.get_time, timelines[face_id].frame_indices[[0, -1]])
        return f"Face {face_id}: {first_s:.1f} to {last_s:.1f} s"

    if len(timelines) > 1:
        inputs.bind_widget(
            video,
            "face_id",
            st.selectbox,
            f"Timeline ({len(timelines)} faces)",
            timelines,
            key=f"timeline {video.id} {video.analysis.key.detector}",
            format_func=describe_face,
            on_change=video.show_face,
            width=230,
        )
    if timelines:
        inputs.bind_widget(
            video,
            "plot_titles",
            st.multiselect,
            "Plot",
            video.plots,
            key=f"plots {video.id}",
            max_selections=_MAX_PLOT_COUNT,
            help="Left and right are the person's own.",
            width=420,
        )


def _render_video_editor(
    state: ExplainState, video: StoredVideo, analyzer: Analyzer, toolbar: DeltaGenerator
) -> bool:
    """Return whether the results are current. Fixed containers keep the player mounted."""
    player, status = st.container(), st.container()
    with status:
        is_current = _update_analysis(video, analyzer)
        if video.clip.notice:
            st.warning(widgets.escape_markdown(video.clip.notice))
        if video.face_id is None:
            st.warning("No face was found in this video.")
    with toolbar:
        render_file_selector(state.videos, "video")
        _render_selectors(video)
    with player:
        render_player(state, video)
    layers = inputs.render_layer_selector(LAYERS_KEY)
    with st.container(gap="xsmall"):
        if video.face_id is not None:
            _render_peaks(video, video.face_id)
            _render_neutral_frame(video, video.face_id)
        if video.events:
            _render_events(video)
        inputs.render_undo_notice(_UNDO_KEY)
    if is_current:
        _render_downloads(video, layers)
    return is_current


def render_videos(state: ExplainState, analyzer: Analyzer) -> Subject | None:
    """Draw the uploader and the selected video's editor.

    Parameters
    ----------
    state : ExplainState
        Holds the videos.
    analyzer : Analyzer
        Supplies the model and the detector.

    Returns
    -------
    Subject or None
        The selected face at the playhead, if that frame shows it and the results are current.
    """
    label = f"Add a video of up to {MAX_DURATION_S // 60} minutes."
    with (toolbar := create_toolbar()):
        inputs.render_uploader(
            f"{label} It stays in this tab's memory only.",
            "video",
            partial(submit_video, state, analyzer),
        )
    with st.container():
        job_view.poll_jobs(_IMPORT_JOB_KEY)
        inputs.render_undo_notice("explain video")
    video = state.videos.selected
    if video is None and not job_view.is_job_running(_IMPORT_JOB_KEY):
        submit = partial(_submit_sample, state, analyzer)
        st.button("Try the sample clip", type="primary", on_click=submit)
    if (
        video is None
        or not _render_video_editor(state, video, analyzer, toolbar)
        or video.face_id is None
    ):
        return None
    photo, time_s = video.read_photo(), video.get_time(video.frame_index)
    face = next((face for face in photo.faces if face.id == video.face_id), None)
    if face is None:
        st.info(f"Face {video.face_id} is not in the frame at {time_s:.2f} s.")
        return None
    comparison = video.comparisons.setdefault((analyzer.detector, face.id), Comparison())
    neutral_frame = video.neutral_frames.get(face.id)
    comparison.default_photo = neutral_frame.photo if neutral_frame else None
    return Subject(photo, face, comparison)
