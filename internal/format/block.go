package format

import (
	"github.com/apiserverlog/apiserverlog/internal/format/traceblock"
	"github.com/apiserverlog/apiserverlog/internal/otlp/attr"
	"github.com/apiserverlog/apiserverlog/internal/read/clock"
)

// parseKlogBlock reads a block behind a klog header. The block prints the year that the header lacks.
func (p *Parser) parseKlogBlock(wall clock.Wall, message string) Form {
	if date, ok := traceblock.Printed(message); ok {
		p.clock.Learn(date)
	}
	p.setWallTime(wall)
	block, ok := traceblock.Parse(message)
	if !ok {
		return FormUnknown
	}
	return p.takeBlock(block, p.endOf(block, p.parsed.Time))
}

// parseJSONBlock reads a block in the message of a JSON line, which has been dated already.
func (p *Parser) parseJSONBlock(message string) Form {
	block, ok := traceblock.Parse(message)
	if !ok {
		return FormUnknown
	}
	return p.takeBlock(block, p.endOf(block, p.parsed.Time))
}

// parseBareBlock reads a block that has lost its header, so that its own end must date it.
func (p *Parser) parseBareBlock(text string) Form {
	block, ok := traceblock.Parse(text)
	if !ok {
		return FormUnknown
	}
	p.parsed.Time = p.endOf(block, p.stamp.UnixNano)
	p.parsed.Severity = Info
	p.clock.Learn(block.Ended())
	return p.takeBlock(block, p.parsed.Time)
}

// endOf returns the instant at which a block ended. Most blocks print no zone,
// so it is taken from near, a time at which the block was logged, or 0.
func (p *Parser) endOf(block *traceblock.Block, near int64) int64 {
	ended := block.Ended()
	if ended.Zoned {
		return ended.Time.UnixNano()
	}
	return p.clock.Instant(ended.Time.UnixNano(), near)
}

func (p *Parser) takeBlock(block *traceblock.Block, end int64) Form {
	p.parsed.Event = attr.EventTrace
	p.parsed.Block = block
	p.parsed.BlockStart = end - int64(block.Root.End)
	return FormBlock
}
