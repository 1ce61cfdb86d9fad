// The microphone and the speaker.

const SERVER_RATE = 16000;
const SAMPLES_PER_FRAME = 800;

// Browsers record at their device's rate. Each sample that goes out is the mean of those it replaces.
function resampler(rate, onFrame) {
  const frame = new Int16Array(SAMPLES_PER_FRAME);
  let filled = 0, sum = 0, summed = 0, phase = 0;
  return (samples) => {
    for (const sample of samples) {
      sum += sample;
      summed += 1;
      phase += SERVER_RATE;
      if (phase < rate) continue;
      for (; phase >= rate; phase -= rate) {
        frame[filled++] = Math.max(-1, Math.min(1, sum / summed)) * 32767;
        if (filled === frame.length) {
          onFrame(frame.slice().buffer);
          filled = 0;
        }
      }
      sum = summed = 0;
    }
  };
}

class Voice {
  static isPossible = Boolean(navigator.mediaDevices?.getUserMedia && window.AudioContext);

  // Made in the visitor's click, or browsers would keep them silent. The speaker has a context of its
  // own, so that it can pause while the microphone goes on.
  #input = new AudioContext();
  #output = new AudioContext();
  #stream = null;
  #playing = null;
  #isClosed = false;

  async listen(workletUrl, onFrame, onLost) {
    const audio = { channelCount: 1, echoCancellation: true, noiseSuppression: true };
    this.#stream = await navigator.mediaDevices.getUserMedia({ audio });
    if (this.#isClosed) return this.stopListening();
    this.#stream.getAudioTracks()[0].onended = onLost;
    const tap = await this.#tap(workletUrl, resampler(this.#input.sampleRate, onFrame));
    this.#input.createMediaStreamSource(this.#stream).connect(tap).connect(this.#input.destination);
  }

  async #tap(workletUrl, take) {
    try {
      await this.#input.audioWorklet.addModule(workletUrl);
      const worklet = new AudioWorkletNode(this.#input, "sidecar-microphone");
      worklet.port.onmessage = (event) => take(event.data);
      return worklet;
    } catch {
      // A policy that admits scripts by nonce alone admits no worklet.
      const processor = this.#input.createScriptProcessor(2048, 1, 1);
      processor.onaudioprocess = (event) => take(event.inputBuffer.getChannelData(0));
      return processor;
    }
  }

  decode(base64) {
    return this.#output.decodeAudioData(Uint8Array.from(atob(base64), (each) => each.charCodeAt(0)).buffer);
  }

  play(buffer, onEnd) {
    this.#playing = new AudioBufferSourceNode(this.#output, { buffer });
    this.#playing.onended = onEnd;
    this.#playing.connect(this.#output.destination);
    this.#playing.start();
  }

  setPaused(isPaused) {
    if (isPaused) this.#output.suspend();
    else this.#output.resume();
  }

  hush() {
    if (!this.#playing) return;
    this.#playing.onended = null;
    this.#playing.stop();
    this.#playing = null;
  }

  close() {
    this.#isClosed = true;
    this.hush();
    this.stopListening();
    this.#input.close();
    this.#output.close();
  }

  stopListening() {
    this.#stream?.getTracks().forEach((track) => track.stop());
  }
}
