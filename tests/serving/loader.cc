// Loads an export as TF Serving does, and runs requests on it. It has TensorFlow's own ops only.
//   loader EXPORT OUT RECORDS
// RECORDS is a TFRecord file of PredictionLogs, as the warm-up file is. OUT gets a record for each
// output of each request: a NamedTensorProto called <signature>/<output>.
#include <iostream>

#include "google/protobuf/unknown_field_set.h"
#include "tensorflow/cc/saved_model/loader.h"
#include "tensorflow/core/lib/io/record_reader.h"
#include "tensorflow/core/lib/io/record_writer.h"
#include "tensorflow/core/protobuf/named_tensor.pb.h"

namespace tf = tensorflow;

void Check(const absl::Status& status) {
  if (status.ok()) return;
  std::cerr << status << "\n";
  std::exit(1);
}

// The wheel has no headers for TF Serving's messages, so their fields are read by number.
std::vector<std::string> Fields(const std::string& message, int number) {
  google::protobuf::UnknownFieldSet fields;
  if (!fields.ParseFromString(message)) Check(absl::DataLossError("not a message"));
  std::vector<std::string> found;
  for (int i = 0; i < fields.field_count(); ++i) {
    if (fields.field(i).number() == number) found.emplace_back(fields.field(i).length_delimited());
  }
  return found;
}

void Run(const tf::SavedModelBundle& model, const std::string& log, tf::io::RecordWriter& out) {
  const std::string request = Fields(Fields(log, /*predict_log*/ 6).at(0), /*request*/ 1).at(0);
  const std::string name = Fields(Fields(request, /*model_spec*/ 1).at(0), /*signature*/ 3).at(0);
  const tf::SignatureDef& signature = model.GetSignatures().at(name);

  std::vector<std::pair<std::string, tf::Tensor>> feeds;
  for (const std::string& entry : Fields(request, /*inputs*/ 2)) {
    tf::TensorProto proto;
    tf::Tensor tensor;
    if (!proto.ParseFromString(Fields(entry, 2).at(0)) || !tensor.FromProto(proto)) {
      Check(absl::DataLossError("not a tensor"));
    }
    feeds.emplace_back(signature.inputs().at(Fields(entry, 1).at(0)).name(), tensor);
  }
  std::vector<std::string> names, fetches;
  for (const auto& [output, info] : signature.outputs()) {
    names.push_back(output);
    fetches.push_back(info.name());
  }
  std::vector<tf::Tensor> results;
  Check(model.session->Run(feeds, fetches, {}, &results));
  for (size_t i = 0; i < results.size(); ++i) {
    tf::NamedTensorProto named;
    named.set_name(name + "/" + names[i]);
    results[i].AsProtoField(named.mutable_tensor());
    Check(out.WriteRecord(named.SerializeAsString()));
  }
}

int main(int argc, char** argv) {
  tf::SavedModelBundle model;
  Check(tf::LoadSavedModel({}, {}, argv[1], {"serve"}, &model));

  std::unique_ptr<tf::WritableFile> out_file;
  Check(tf::Env::Default()->NewWritableFile(argv[2], &out_file));
  tf::io::RecordWriter out(out_file.get());
  std::unique_ptr<tf::RandomAccessFile> in_file;
  Check(tf::Env::Default()->NewRandomAccessFile(argv[3], &in_file));
  tf::io::SequentialRecordReader records(in_file.get());
  for (tf::tstring log; records.ReadRecord(&log).ok();) Run(model, log, out);
  Check(out.Close());
  Check(out_file->Close());
}
