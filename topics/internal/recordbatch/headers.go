package recordbatch

// FindHeader returns the value of the record's last header with a key, or nil.
func (r *Record) FindHeader(key string) (found []byte) {
	if len(r.headers) <= len(key) {
		return nil
	}
	_, at := varint(r.headers, 0)
	next := func() []byte {
		var size int64
		size, at = varint(r.headers, at)
		begin := at
		at += int(min(max(size, 0), int64(len(r.headers)-at)))
		return r.headers[begin:at]
	}
	for at < len(r.headers) {
		name := next()
		if value := next(); string(name) == key && len(value) > 0 {
			found = value
		}
	}
	return found
}
