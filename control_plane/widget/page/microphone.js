// Runs on the audio thread, and hands the microphone's samples to the page in blocks.
registerProcessor("sidecar-microphone", class extends AudioWorkletProcessor {
  block = new Float32Array(2048);
  filled = 0;

  process([[samples = []]]) {
    for (const sample of samples) {
      this.block[this.filled++] = sample;
      if (this.filled === this.block.length) {
        this.port.postMessage(this.block);
        this.filled = 0;
      }
    }
    return true;
  }
});
