// Playing a recording, with its video if it has one.

const SPEEDS = [0.25, 0.5, 1, 2, 4, 8];
const UNTIMED_RATE = 30;

class Player {
  /** `onFrame(frame)` follows the playing, and `onFailure()` says that the browser cannot show the video. */
  constructor(onFrame, onFailure) {
    Object.assign(this, { onFrame, video: byId("video"), speeds: byId("speed"), position: 0, request: null });
    this.speeds.append(...SPEEDS.map((speed) => new Option(`${speed}×`, speed, false, speed === 1)));
    this.speeds.onchange = () => (this.video.playbackRate = this.speed);
    const fail = () => ((this.video.hidden = true), onFailure());
    this.video.onerror = fail;
    this.video.onloadedmetadata = () => (this.video.videoWidth ? this.seek(Math.floor(this.position)) : fail());
    this.video.onclick = byId("play").onclick = () => this.toggle();
  }

  get speed() {
    return Number(this.speeds.value);
  }

  get hasVideo() {
    return !this.video.hidden && this.video.duration > 0;
  }

  /** The video's second at which frame 0 begins, and the seconds of one frame. */
  get timing() {
    const { frames, origin, period } = this.clock;
    const { duration } = this.video;
    if (!DATA.timed) return [0, this.hasVideo && duration < Infinity ? duration / frames : 1 / UNTIMED_RATE];
    // A signal that begins late keeps the video's time. One on another clock begins with the video.
    return [this.hasVideo && origin + frames * period <= duration + 1 ? origin : 0, period];
  }

  load(recording, clock, hasVideo) {
    this.pause();
    this.clock = clock;
    this.video.hidden = !hasVideo;
    if (hasVideo) this.video.src = `video?${new URLSearchParams({ recording })}`;
    else this.video.removeAttribute("src"), this.video.load();
  }

  /** The middle of a frame's time, since at its edge a video may still show the one before. */
  seek(frame) {
    const [zero, period] = this.timing;
    this.position = frame + 0.5;
    if (this.hasVideo) this.video.currentTime = zero + this.position * period;
  }

  changeSpeed(direction) {
    this.speeds.selectedIndex = clamp(this.speeds.selectedIndex + direction, 0, SPEEDS.length - 1);
    this.speeds.onchange();
  }

  toggle() {
    if (this.request !== null) return this.pause();
    if (this.position >= this.clock.frames - 1) this.seek(0);
    byId("play").textContent = "Pause";
    this.video.playbackRate = this.speed;
    // Pausing before it has begun rejects the promise.
    if (this.hasVideo && !this.video.ended) this.video.play().catch(() => {});
    this.advance(performance.now());
  }

  pause() {
    if (this.request === null) return;
    cancelAnimationFrame(this.request);
    this.request = null;
    this.video.pause();
    // The video has run on since the playhead last followed it.
    this.seek(clamp(Math.floor(this.position), 0, this.clock.frames - 1));
    byId("play").textContent = "Play";
  }

  advance(before) {
    this.request = requestAnimationFrame((now) => {
      const [zero, period] = this.timing;
      if (this.hasVideo && !this.video.paused) this.position = (this.video.currentTime - zero) / period;
      else this.position += (Math.max(now - before, 0) * this.speed) / 1000 / period;
      this.onFrame(Math.floor(this.position));
      if (this.position < this.clock.frames - 1) this.advance(now);
      else this.pause();
    });
  }
}
