// A system's bonded terms, by form. Only code that names a form needs its header.
#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <string_view>
#include <typeinfo>
#include <vector>

#include "core/bonded/form.hpp"
#include "core/system/digest.hpp"

namespace tessera {

struct System;

/// The terms of one form.
class TermList {
 public:
  virtual ~TermList() = default;
  virtual std::string_view plural() const = 0;
  /// Orders the lists, and marks this one in a fingerprint.
  virtual int tag() const = 0;
  virtual std::int64_t size() const = 0;
  virtual void digest(Digest& add) const = 0;
  virtual void list_bonds(std::vector<ChemicalBond>& bonds) const = 0;
  virtual void compile(const System& system, TupleSink& sink) const = 0;
  /// Adds a copy of each term, with its atoms' numbers raised by `shift`.
  virtual void append_to(class BondedTerms& whole, int shift) const = 0;
};

template <class Form>
class TermsOf;

class BondedTerms {
 public:
  BondedTerms() = default;
  BondedTerms(const BondedTerms& other) { append(other, 0); }
  BondedTerms(BondedTerms&&) = default;
  BondedTerms& operator=(const BondedTerms& other) { return *this = BondedTerms(other); }
  BondedTerms& operator=(BondedTerms&&) = default;
  ~BondedTerms() = default;

  /// The reference lasts as long as this object.
  template <class Form>
  std::vector<typename Form::Term>& of() {
    auto place = place_of(TermsOf<Form>::form_tag());
    if (place == lists_.end() || (*place)->tag() != TermsOf<Form>::form_tag())
      place = lists_.insert(place, std::make_unique<TermsOf<Form>>());
    return dynamic_cast<TermsOf<Form>&>(**place).terms;
  }
  template <class Form>
  const std::vector<typename Form::Term>& of() const {
    static const std::vector<typename Form::Term> none;
    const auto place = place_of(TermsOf<Form>::form_tag());
    if (place == lists_.end() || (*place)->tag() != TermsOf<Form>::form_tag()) return none;
    return dynamic_cast<const TermsOf<Form>&>(**place).terms;
  }

  /// In order of their tags. Some may be empty.
  const std::vector<std::unique_ptr<TermList>>& lists() const { return lists_; }
  std::int64_t size() const;
  /// Of all forms, in the order of the lists.
  std::vector<ChemicalBond> bonds() const;
  /// Adds a copy of each of the other's terms, with its atoms' numbers raised by `shift`.
  void append(const BondedTerms& other, int shift);

 private:
  std::vector<std::unique_ptr<TermList>>::const_iterator place_of(int tag) const;

  std::vector<std::unique_ptr<TermList>> lists_;
};

template <class Form>
class TermsOf final : public TermList {
 public:
  /// That of a form without one follows from its name, and lies above all that are given.
  static consteval int form_tag() {
    if constexpr (requires { Form::tag; }) {
      return Form::tag;
    } else {
      std::uint32_t hash = 0;
      for (const char letter : Form::kind.name) hash = 31 * hash + static_cast<unsigned char>(letter);
      return static_cast<int>(1000 + hash % 1'000'000'007);
    }
  }

  std::string_view plural() const override { return Form::plural; }
  int tag() const override { return form_tag(); }
  std::int64_t size() const override { return std::ssize(terms); }
  void digest(Digest& add) const override {
    add.list(tag(), terms, [&](const auto& term) { add(term); });
  }

  void list_bonds(std::vector<ChemicalBond>& bonds) const override {
    if constexpr (Form::kind.connectivity == Connectivity::bond) {
      for (const auto& term : terms) bonds.push_back(Form::bond(term));
    }
  }

  void compile(const System& system, TupleSink& sink) const override {
    if constexpr (requires { Form::compile_all(system, sink); }) {
      if (!terms.empty()) Form::compile_all(system, sink);
    } else {
      for (const auto& term : terms) {
        if (!sink.is_constrained(Form::kind.connectivity, term.atoms)) Form::compile(term, sink);
      }
    }
  }

  void append_to(BondedTerms& whole, int shift) const override {
    auto& copies = whole.of<Form>();
    for (const auto& term : terms) {
      for (int& atom : copies.emplace_back(term).atoms) atom += shift;
    }
  }

  std::vector<typename Form::Term> terms;
};

}  // namespace tessera
