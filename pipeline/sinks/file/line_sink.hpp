// Records as lines of text, in one of the formats, to any byte output.
#pragma once

#include <memory>
#include <string>

#include "pipeline/formats/record_format.hpp"
#include "pipeline/model/options.hpp"

namespace redoflow {

struct text_chunk final : chunk {
  byte_buffer bytes;

  void clear() override { bytes.clear(); }
  std::size_t size() const override { return bytes.size(); }
};

class line_sink final : public sink_of<text_chunk> {
 public:
  // `time_zone` is the source's. The options must outlive the sink.
  line_sink(std::shared_ptr<byte_output> output, const run_options& options, std::string time_zone);
  // For rejected rows, which are always raw.
  line_sink(std::shared_ptr<byte_output> output, const run_options& options)
      : line_sink(std::move(output), options, "UTC") {
    is_raw_ = true;
  }

  sink_needs needs() const override;
  std::unique_ptr<batch_encoder> make_encoder(const selection& wanted) override;

  void pause() override { output_->pause(); }
  pending_commit commit() override { return output_->commit(); }
  void acknowledge(const output_position& saved) override { output_->acknowledge(saved); }
  std::string finish(run_result& result) override { return output_->finish(result); }

 private:
  std::size_t take(text_chunk& lines, const chunk_outline& outline) override;

  const std::shared_ptr<byte_output> output_;
  const run_options& options_;
  const std::string time_zone_;
  bool is_raw_ = options_.formatting.format == output_format::raw;
  const selection wanted_{options_.selecting};
  const std::unique_ptr<record_format> events_;
  byte_buffer spliced_;
};

}  // namespace redoflow
