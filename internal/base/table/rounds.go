package table

// awaitRound blocks until a split's round has begun, or the split is no longer wanted.
func (f *fold) awaitRound(index int64) {
	if f.query.Pause == nil || index < f.roundEnd.Load() {
		return
	}
	f.mutex.Lock()
	defer f.mutex.Unlock()
	for index >= f.roundEnd.Load() && index < f.failedAt.Load() {
		f.changed.Wait()
	}
}

// endRound begins the next round if so many splits end one.
func (f *fold) endRound(done int64) {
	if f.query.Pause == nil || done != f.roundEnd.Load() || done == int64(f.source.SplitCount()) {
		return
	}
	splits, err := f.query.Pause(int(done))
	if err != nil {
		f.fail(done, err)
		return
	}
	f.mutex.Lock()
	f.roundEnd.Store(done + int64(max(splits, 1)))
	f.mutex.Unlock()
	f.changed.Broadcast()
}

// Split returns the index of the split that the batch is from.
func (b *Batch) Split() int { return int(b.batcher.feed.index) }
